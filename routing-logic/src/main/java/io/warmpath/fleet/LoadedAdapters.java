package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * The LoRA adapters that are on a worker's GPU. Engines report only those in use, and replace the one used longest ago,
 * so this does the same. Thread-safe.
 */
public final class LoadedAdapters {
    private static final int MAX_SLOTS = 1024;

    /** For an engine that does not say: SGLang's default. */
    private static final int ASSUMED_SLOTS = 8;

    @GuardedBy("this")
    private final Set<String> oldestFirst = new LinkedHashSet<>();

    @GuardedBy("this")
    private final Map<String, Integer> openRequests = new HashMap<>();

    @GuardedBy("this")
    private Set<String> reportedRunning = Set.of();

    @GuardedBy("this")
    private int slots = ASSUMED_SLOTS;

    public synchronized boolean isLoaded(String adapter) {
        return oldestFirst.contains(adapter);
    }

    /** Whether the adapter could run now. An engine makes a request wait while other adapters use all its slots. */
    public synchronized boolean hasSlotFor(String adapter) {
        if (openRequests.containsKey(adapter) || reportedRunning.contains(adapter)) {
            return true;
        }
        Set<String> inUse = new HashSet<>(reportedRunning);
        inUse.addAll(openRequests.keySet());
        return inUse.size() < slots;
    }

    /** A request uses the adapter until the matching {@link #release}. */
    public synchronized void acquire(String adapter) {
        openRequests.merge(adapter, 1, Integer::sum);
        used(adapter);
    }

    public synchronized void release(String adapter) {
        openRequests.computeIfPresent(adapter, (name, open) -> open == 1 ? null : open - 1);
    }

    @GuardedBy("this")
    private void used(String adapter) {
        oldestFirst.remove(adapter);
        oldestFirst.add(adapter);
        while (oldestFirst.size() > slots) {
            oldestFirst.remove(oldestFirst.iterator().next());
        }
    }

    /** What the engine's metrics say; {@code reportedSlots} is 0 if they give no number. */
    public synchronized void reported(Collection<String> running, int reportedSlots) {
        slots = reportedSlots > 0 ? Math.min(reportedSlots, MAX_SLOTS) : slots;
        reportedRunning = Set.copyOf(running);
        running.forEach(this::used);
    }

    synchronized void clear() {
        oldestFirst.clear();
        reportedRunning = Set.of();
    }
}
