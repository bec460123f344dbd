package io.warmpath.fleet;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The LoRA adapters that are on a worker's GPU. Engines report only those in use, and replace the one used longest ago,
 * so this does the same. Thread-safe.
 */
public final class LoadedAdapters {
    private static final int MAX_SLOTS = 1024;
    /** For an engine that does not say: SGLang's default. */
    private static final int ASSUMED_SLOTS = 8;

    private final Set<String> oldestFirst = new LinkedHashSet<>();
    private int slots = ASSUMED_SLOTS;

    public synchronized boolean isLoaded(String adapter) {
        return oldestFirst.contains(adapter);
    }

    public synchronized void used(String adapter) {
        oldestFirst.remove(adapter);
        oldestFirst.add(adapter);
        while (oldestFirst.size() > slots) {
            oldestFirst.remove(oldestFirst.iterator().next());
        }
    }

    /** What the engine's metrics say; {@code reportedSlots} is 0 if they give no number. */
    public synchronized void reported(Collection<String> running, int reportedSlots) {
        slots = reportedSlots > 0 ? Math.min(reportedSlots, MAX_SLOTS) : slots;
        running.forEach(this::used);
    }

    synchronized void clear() {
        oldestFirst.clear();
    }
}
