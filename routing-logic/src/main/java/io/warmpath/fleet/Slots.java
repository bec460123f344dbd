package io.warmpath.fleet;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/** Workers' numbers in the indexes, which stay dense however often pods are replaced. Not thread-safe. */
final class Slots {
    /** Outlasts decisions in progress, and prompts that wait for their events. */
    private static final long QUARANTINE_NANOS = Duration.ofSeconds(10).toNanos();

    /** It holds nothing else of the worker that has left, whose index would otherwise stay in memory. */
    private record Vacated(int slot, WorkerLoad load) {}

    /** Oldest first, with when each was last seen busy. */
    private final Map<Vacated, Long> vacated = new LinkedHashMap<>();

    private int count;

    /** A slot is used again only once its last worker's requests have ended, since the indexes hold their blocks under it. */
    int take(long nowNanos) {
        for (Map.Entry<Vacated, Long> left : vacated.entrySet()) {
            Vacated worker = left.getKey();
            if (worker.load().activeRequests() > 0) {
                left.setValue(nowNanos);
            } else if (nowNanos - left.getValue() >= QUARANTINE_NANOS) {
                vacated.remove(worker);
                return worker.slot();
            }
        }
        return count++;
    }

    void vacate(Worker worker, long nowNanos) {
        vacated.put(new Vacated(worker.slot(), worker.load()), nowNanos);
    }
}
