package io.warmpath.server.observe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** What this replica has seen of one worker's responses. Thread-safe. */
public final class WorkerStats {
    private final Map<Ending.Outcome, LongAdder> outcomes = new ConcurrentHashMap<>();
    public final Times firstToken = new Times();
    public final Times perToken = new Times();

    /** Sampled times, in seconds. */
    public static final class Times {
        private static final int RECENT_SAMPLES = 8;

        @GuardedBy("this")
        private long count;

        @GuardedBy("this")
        private double sum;

        @GuardedBy("this")
        private double recent;

        synchronized void add(long nanos) {
            if (nanos != Ending.UNSEEN) {
                sum += nanos / 1e9;
                recent += (nanos / 1e9 - recent) / (double) Math.min(++count, RECENT_SAMPLES);
            }
        }

        synchronized long count() {
            return count;
        }

        synchronized double sum() {
            return sum;
        }

        /** The mean of about the last eight; NaN before the first. */
        public synchronized double recent() {
            return count == 0 ? Double.NaN : recent;
        }
    }

    void add(Ending ending) {
        outcomes.computeIfAbsent(ending.outcome(), unused -> new LongAdder()).increment();
        firstToken.add(ending.firstTokenNanos());
        perToken.add(ending.tokenNanos());
    }

    public long count(Ending.Outcome outcome) {
        LongAdder count = outcomes.get(outcome);
        return count == null ? 0 : count.sum();
    }

    public long requests() {
        return outcomes.values().stream().mapToLong(LongAdder::sum).sum();
    }
}
