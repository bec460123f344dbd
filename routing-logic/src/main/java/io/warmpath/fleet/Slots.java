package io.warmpath.fleet;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/** Workers' numbers in the indexes, which stay dense however often pods are replaced. Not thread-safe. */
final class Slots {
    /** Outlasts decisions in progress, and prompts that wait for their events. */
    private static final long QUARANTINE_NANOS = Duration.ofSeconds(10).toNanos();

    /** The workers that have left, oldest first, and when each was last seen busy. */
    private final Map<Worker, Long> vacated = new LinkedHashMap<>();

    private int count;

    /** A slot is used again only once its last worker's requests have ended, since the indexes hold their blocks under it. */
    int take(long nowNanos) {
        for (Map.Entry<Worker, Long> left : vacated.entrySet()) {
            Worker worker = left.getKey();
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
        vacated.put(worker, nowNanos);
    }
}
