package io.warmpath.sessions;

import java.util.Arrays;
import java.util.stream.DoubleStream;

/**
 * Learns how long an idle conversation should keep its place. No client says that a conversation is over, so this is a
 * bet: keeping a context for a second costs cache, and computing it again costs prefill. Both grow with its length, so
 * the best time T is the same for all lengths. It maximises
 *
 * <pre>
 * gain(T) = refill × (turns continued within T) − Σ min(pause, T)
 * </pre>
 *
 * where the sum is over all turns, and a turn that is never continued has an endless pause. {@code refill} is the time
 * that a worker takes to prefill its whole cache, which makes a share of the fleet's prefill worth the same share of its
 * cache. If no T gains anything, as with single questions, admission cannot help. Not thread-safe.
 */
final class PauseModel {
    /** The pauses are counted in buckets whose bounds rise from 50 ms to 15 minutes. */
    private static final double[] BOUND_SECONDS = DoubleStream.iterate(
                    0.05, bound -> bound < 1000, bound -> bound * 1.25)
            .toArray();

    /** Long enough that the turns whose pause is still running are few among those remembered. */
    private static final double MEMORY_IN_REFILLS = 30;

    private static final double LEAST_MEMORY_SECONDS = 60;

    private final double[] continuedTokens = new double[BOUND_SECONDS.length];
    private double endedTokens;
    private long updatedNanos;
    private long keepNanos;

    PauseModel(long nowNanos) {
        updatedNanos = nowNanos;
    }

    void ended(int tokens) {
        endedTokens += tokens;
    }

    void continued(int tokens, long pauseNanos) {
        int found = Arrays.binarySearch(BOUND_SECONDS, pauseNanos / 1e9);
        int bucket = found < 0 ? -found - 1 : found;
        if (bucket < continuedTokens.length) {
            continuedTokens[bucket] += tokens;
        }
    }

    /** 0 if no place is worth keeping. */
    long keepNanos() {
        return keepNanos;
    }

    void update(double refillSeconds, long nowNanos) {
        double kept = Math.exp(
                -(nowNanos - updatedNanos) / 1e9 / Math.max(LEAST_MEMORY_SECONDS, MEMORY_IN_REFILLS * refillSeconds));
        updatedNanos = nowNanos;
        keepNanos = 0;
        double idleTokens = endedTokens;
        double gain = 0;
        double best = 0;
        for (int i = 0; i < BOUND_SECONDS.length; i++) {
            double seconds = BOUND_SECONDS[i] - (i == 0 ? 0 : BOUND_SECONDS[i - 1]);
            gain += refillSeconds * continuedTokens[i] - seconds * Math.max(0, idleTokens - continuedTokens[i] / 2);
            idleTokens -= continuedTokens[i];
            if (gain > best) {
                best = gain;
                keepNanos = (long) (BOUND_SECONDS[i] * 1e9);
            }
            continuedTokens[i] *= kept;
        }
        endedTokens *= kept;
    }
}
