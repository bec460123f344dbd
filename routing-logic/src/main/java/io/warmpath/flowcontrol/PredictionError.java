package io.warmpath.flowcontrol;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * Learns how much later than predicted one class's first tokens can be, as a share of their goal. It covers what the
 * prediction leaves out, such as a long step of the engine. Thread-safe.
 */
final class PredictionError {
    /** The estimate settles where this share of the first tokens are no later. */
    private static final double QUANTILE = 0.98;

    private static final double STEP = 0.05;

    /** Otherwise a stall could leave no request to learn from. */
    private static final double MOST = 0.5;

    private static final double FADE_NANOS = Duration.ofMinutes(1).toNanos();

    @GuardedBy("this")
    private double share;

    @GuardedBy("this")
    private long atNanos;

    synchronized void observe(double lateByShare, long nowNanos) {
        double before = share(nowNanos);
        share = Math.max(0, Math.min(MOST, before + STEP * (lateByShare > before ? QUANTILE : QUANTILE - 1)));
        atNanos = nowNanos;
    }

    synchronized double share(long nowNanos) {
        return share == 0 ? 0 : share * Math.exp(-(nowNanos - atNanos) / FADE_NANOS);
    }
}
