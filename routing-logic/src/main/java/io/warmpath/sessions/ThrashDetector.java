package io.warmpath.sessions;

import java.time.Duration;

/**
 * Notices when a model's workers spend much of their time computing again what they have evicted. It looks back about
 * as long as a worker takes to refill its cache, so that one long prompt does not count for much. Not thread-safe.
 */
final class ThrashDetector {
    /** Up to about here, misses cost the fleet less than waiting would. */
    private static final double THRASHING_SHARE = 0.25;

    private static final double LEAST_WINDOW_SECONDS = 2;
    private static final long SUSTAINED_NANOS = Duration.ofSeconds(10).toNanos();

    private long updatedNanos;
    private long calmAtNanos;
    private double lostSeconds;
    private long recomputedTokens;

    ThrashDetector(long nowNanos) {
        updatedNanos = nowNanos;
        calmAtNanos = nowNanos;
    }

    /** A conversation has returned, and this much of its last turn must be computed again. */
    void recomputed(int tokens, double seconds) {
        recomputedTokens += tokens;
        lostSeconds += seconds;
    }

    void update(int workers, double refillSeconds, long nowNanos) {
        double windowSeconds = Math.max(LEAST_WINDOW_SECONDS, refillSeconds);
        lostSeconds *= Math.exp(-(nowNanos - updatedNanos) / 1e9 / windowSeconds);
        updatedNanos = nowNanos;
        if (lostSeconds <= THRASHING_SHARE * workers * windowSeconds) {
            calmAtNanos = nowNanos;
        }
    }

    boolean isThrashing() {
        return calmAtNanos != updatedNanos;
    }

    boolean keepsThrashing() {
        return updatedNanos - calmAtNanos >= SUSTAINED_NANOS;
    }

    long recomputedTokens() {
        return recomputedTokens;
    }
}
