package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Seconds per token of prefill, learned from times to first token. Thread-safe.
 *
 * <p>It is a geometric mean, so that one stall does not dominate, and starts from the model's estimate until it has samples of its
 * own. Samples also fade with time: a worker that was once slow gets few requests, and could not otherwise show that it
 * has recovered.
 */
final class PrefillRateEstimator {
    private static final double ASSUMED_SECONDS_PER_TOKEN = 1e-4;
    private static final double FADE_NANOS = Duration.ofMinutes(3).toNanos();

    private static final double LOG_OF_USUAL_SPREAD = Math.log(1.15);

    private final double kept;
    private final double priorWeight;
    private volatile @Nullable PrefillRateEstimator prior;

    @GuardedBy("this")
    private double logSum;

    @GuardedBy("this")
    private double weight;

    @GuardedBy("this")
    private long atNanos;

    private PrefillRateEstimator(double kept, double priorWeight) {
        this.kept = kept;
        this.priorWeight = priorWeight;
    }

    /** Follows about its last ten samples. */
    static PrefillRateEstimator ofWorker() {
        return new PrefillRateEstimator(0.9, 2);
    }

    /** Follows about the last fifty samples of all the model's workers. */
    static PrefillRateEstimator ofModel() {
        return new PrefillRateEstimator(0.98, 0.1);
    }

    void useAsPrior(PrefillRateEstimator model) {
        prior = model;
    }

    synchronized void observe(double secondsPerToken, long nowNanos) {
        double share = kept * faded(nowNanos);
        logSum = logSum * share + Math.log(secondsPerToken);
        weight = weight * share + 1;
        atNanos = nowNanos;
        PrefillRateEstimator model = prior;
        if (model != null) {
            model.observe(secondsPerToken, nowNanos);
        }
    }

    double secondsPerToken(long nowNanos) {
        return Math.exp(logSecondsPerToken(nowNanos));
    }

    boolean standsOut(long nowNanos) {
        PrefillRateEstimator model = prior;
        return model != null
                && Math.abs(logSecondsPerToken(nowNanos) - model.logSecondsPerToken(nowNanos)) > LOG_OF_USUAL_SPREAD;
    }

    private synchronized double logSecondsPerToken(long nowNanos) {
        PrefillRateEstimator model = prior;
        double priorLog = model == null ? Math.log(ASSUMED_SECONDS_PER_TOKEN) : model.logSecondsPerToken(nowNanos);
        double share = faded(nowNanos);
        return (logSum * share + priorLog * priorWeight) / (weight * share + priorWeight);
    }

    @GuardedBy("this")
    private double faded(long nowNanos) {
        return prior == null ? 1 : Math.exp(-Math.max(0, nowNanos - atNanos) / FADE_NANOS);
    }
}
