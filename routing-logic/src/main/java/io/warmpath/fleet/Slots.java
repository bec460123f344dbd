package io.warmpath.fleet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Workers' numbers in the indexes, which stay dense however often pods are replaced. Not thread-safe. */
final class Slots {
    /** Outlasts decisions in progress, and prompts that wait for their events. */
    private static final long QUARANTINE_NANOS = Duration.ofSeconds(10).toNanos();

    private static final class Vacated {
        final Worker worker;
        long busyAtNanos;

        Vacated(Worker worker, long nowNanos) {
            this.worker = worker;
            this.busyAtNanos = nowNanos;
        }
    }

    private final List<Vacated> vacated = new ArrayList<>();
    private int count;

    /** A slot is used again only once its last worker's requests have ended, since the indexes hold their blocks under it. */
    int take(long nowNanos) {
        for (Iterator<Vacated> oldest = vacated.iterator(); oldest.hasNext(); ) {
            Vacated slot = oldest.next();
            if (slot.worker.load().activeRequests() > 0) {
                slot.busyAtNanos = nowNanos;
            } else if (nowNanos - slot.busyAtNanos >= QUARANTINE_NANOS) {
                oldest.remove();
                return slot.worker.slot();
            }
        }
        return count++;
    }

    void vacate(Worker worker, long nowNanos) {
        vacated.add(new Vacated(worker, nowNanos));
    }

    int count() {
        return count;
    }
}
