package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** What is usual among one model's workers, against which each of them is measured. Thread-safe. */
final class Baseline {
    /** The latest durations of one kind. Thread-safe. */
    static final class Durations {
        private static final int KEPT = 64;
        private static final int ENOUGH = 3;
        private static final int SORT_EVERY = 8;

        @GuardedBy("this")
        private final long[] latest = new long[KEPT];

        @GuardedBy("this")
        private long count;

        /** Negative until there are enough durations, as is {@link #p95Nanos}. */
        volatile long medianNanos = -1;

        volatile long p95Nanos = -1;

        synchronized void add(long nanos) {
            latest[(int) (count++ % KEPT)] = nanos;
            if (count >= ENOUGH && (count < SORT_EVERY || count % SORT_EVERY == 0)) {
                long[] sorted = Arrays.copyOf(latest, (int) Math.min(count, KEPT));
                Arrays.sort(sorted);
                medianNanos = sorted[sorted.length / 2];
                p95Nanos = sorted[sorted.length * 95 / 100];
            }
        }
    }

    final PrefillSpeedEstimator prefillSpeed = PrefillSpeedEstimator.ofModel();
    final Durations firstToken = new Durations();
    final Durations wholeResponse = new Durations();
    final Durations stream = new Durations();
    volatile List<Worker> workers = List.of();

    /** How many times its workers have filled their caches with new tokens, on average. The bits of a double. */
    private final AtomicLong turnover = new AtomicLong();

    /** One worker took in new tokens that fill this share of its cache. */
    void tookIn(double share) {
        double step = share / Math.max(1, workers.size());
        turnover.updateAndGet(bits -> Double.doubleToRawLongBits(Double.longBitsToDouble(bits) + step));
    }

    double turnover() {
        return Double.longBitsToDouble(turnover.get());
    }

    /** Ejecting some workers of a model that is slow as a whole would only overload the rest. */
    boolean allAreSlowBeside(OutlierDetector self, long nanos, long nowNanos) {
        List<Worker> all = workers;
        return all.size() > 1
                && all.stream()
                        .map(Worker::outlierDetector)
                        .allMatch(other -> other == self || other.isSlow(nanos, nowNanos));
    }

    /** The other workers' recent shares of failed requests, lowest first. */
    double[] failureRatesBeside(OutlierDetector self, long nowNanos) {
        return workers.stream()
                .map(Worker::outlierDetector)
                .filter(other -> other != self)
                .mapToDouble(other -> other.failureRate(nowNanos))
                .sorted()
                .toArray();
    }
}
