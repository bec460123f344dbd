package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.policy.PrefillSpeed;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Learns a {@link PrefillSpeed} from the times of responses. Thread-safe. A response takes
 *
 * <pre>
 * tokenTime × (tokens + depthCost × depthSum) + decodeTime × outputTokens
 * </pre>
 *
 * where the work is its own and that queued before it, and the last term is absent from a time to first token. The fit
 * is of the logarithm of that time, so that one stall does not dominate: each sample is made linear around the present estimate, and
 * then says most about the terms that took most of its time.
 *
 * <p>A worker starts from its model's estimate, and its samples fade with time: a worker that was once slow gets few
 * requests, and could not otherwise show that it has recovered.
 */
final class PrefillSpeedEstimator {
    /** On most models, a token at about this depth costs twice as much as the first. */
    private static final double USUAL_DOUBLING_DEPTH = 30_000;

    /** 10,000 tokens a second at any depth, and 20 ms for a token of output. */
    private static final Estimate ASSUMED = new Estimate(new double[] {Math.log(1e-4), 0, Math.log(0.02)});

    /** The weight of a prior that no samples move. */
    private static final double CERTAIN = 1e12;

    private static final double FADE_NANOS = Duration.ofMinutes(3).toNanos();
    private static final long REFIT_NANOS = Duration.ofSeconds(1).toNanos();
    private static final double LOG_OF_USUAL_SPREAD = Math.log(1.15);

    private static final class Estimate {
        /** The logarithm of tokenTime, depthCost over its usual value, and the logarithm of decodeTime. */
        final double[] terms;

        final PrefillSpeed speed;

        Estimate(double[] terms) {
            this.terms = terms;
            double tokenTime = Math.exp(terms[0]);
            this.speed = new PrefillSpeed(tokenTime, tokenTime * Math.max(0, terms[1]) / USUAL_DOUBLING_DEPTH);
        }
    }

    private final double kept;
    private final double[] priorWeights;
    private volatile @Nullable PrefillSpeedEstimator model;
    private volatile Estimate estimate = ASSUMED;

    @GuardedBy("this")
    private final FadingRegression samples = new FadingRegression(3);

    @GuardedBy("this")
    private long sampledAtNanos;

    @GuardedBy("this")
    private long fittedAtNanos;

    @GuardedBy("this")
    private Estimate fittedPrior = ASSUMED;

    @GuardedBy("this")
    private double highestDepthCost;

    private PrefillSpeedEstimator(double kept, double... priorWeights) {
        this.kept = kept;
        this.priorWeights = priorWeights;
    }

    /** Follows about its last ten samples. */
    static PrefillSpeedEstimator ofWorker() {
        return new PrefillSpeedEstimator(0.9, 2, 5, 0.5);
    }

    /** Follows about the last fifty samples of all the model's workers. */
    static PrefillSpeedEstimator ofModel() {
        return new PrefillSpeedEstimator(0.98, 0.02, 0.05, 0.01);
    }

    void useAsPrior(PrefillSpeedEstimator ofModel) {
        model = ofModel;
    }

    /** @param outputTokens those generated after the first, within that time */
    synchronized void observe(PrefillWork work, int outputTokens, double seconds, long nowNanos) {
        Estimate before = current(nowNanos);
        double prefill = work.seconds(before.speed);
        double expected = prefill + Math.exp(before.terms[2]) * outputTokens;
        double[] slopes = {
            prefill / expected,
            before.speed.secondsPerToken() * work.depthSum() / USUAL_DOUBLING_DEPTH / expected,
            1 - prefill / expected
        };
        double target = Math.log(seconds / expected);
        for (int i = 0; i < slopes.length; i++) {
            target += slopes[i] * before.terms[i];
        }
        // Samples that were made linear around too low a depth cost weigh far too much, and would hold the fit back.
        double depthCost = Math.max(highestDepthCost, before.terms[1]);
        double stillLinear = Math.pow((1 + 2 * highestDepthCost) / (1 + 2 * depthCost), 2);
        highestDepthCost = depthCost;
        // A response that was nearly all output must not push out what is known of prefill.
        samples.add(slopes, target, Math.pow(kept, slopes[0]) * stillLinear * faded(nowNanos));
        sampledAtNanos = nowNanos;
        PrefillSpeedEstimator shared = model;
        if (shared != null) {
            shared.observe(work, outputTokens, seconds, nowNanos);
        }
        fit(nowNanos);
    }

    PrefillSpeed speed(long nowNanos) {
        return current(nowNanos).speed;
    }

    /** Whether any worker of its model has been timed. */
    boolean isMeasured() {
        return prior() != ASSUMED;
    }

    boolean standsOut(long nowNanos) {
        return model != null && Math.abs(current(nowNanos).terms[0] - prior().terms[0]) > LOG_OF_USUAL_SPREAD;
    }

    private synchronized Estimate current(long nowNanos) {
        if (prior() != fittedPrior || nowNanos - fittedAtNanos > REFIT_NANOS) {
            fit(nowNanos);
        }
        return estimate;
    }

    @GuardedBy("this")
    private void fit(long nowNanos) {
        fittedPrior = prior();
        fittedAtNanos = nowNanos;
        double[] prior = fittedPrior.terms;
        double[] terms = samples.solve(prior, priorWeights, faded(nowNanos));
        if (terms[1] < 0) {
            // Depth never saves time, so the other terms are fitted again without it.
            terms = samples.solve(
                    new double[] {prior[0], 0, prior[2]},
                    new double[] {priorWeights[0], CERTAIN, priorWeights[2]},
                    faded(nowNanos));
        }
        estimate = new Estimate(terms);
    }

    private Estimate prior() {
        PrefillSpeedEstimator shared = model;
        return shared == null ? ASSUMED : shared.estimate;
    }

    @GuardedBy("this")
    private double faded(long nowNanos) {
        return model == null ? 1 : Math.exp(-Math.max(0, nowNanos - sampledAtNanos) / FADE_NANOS);
    }
}
