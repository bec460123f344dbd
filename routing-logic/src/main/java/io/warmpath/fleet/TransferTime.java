package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/** How long one worker takes to fetch KV state from another: a fixed time, and a time for each token. Thread-safe. */
public final class TransferTime {
    private static final double TOKENS_IN_UNIT = 10_000;

    /** Seconds for any transfer, and for each unit of tokens. llm-d has measured about as much over RDMA. */
    private static final double[] ASSUMED = {0.025, 0.045};

    private static final double[] SAMPLES_ASSUMED = {0.5, 0.5};
    private static final double KEPT_BY_SAMPLE = 0.95;

    /** A link that seems too slow gets no transfers, and could not otherwise show that it has recovered. */
    private static final double FADE_NANOS = Duration.ofMinutes(1).toNanos();

    /** A stall of the worker says little about its link. */
    private static final double MOST_SURPRISE = 4;

    @GuardedBy("this")
    private final FadingRegression samples = new FadingRegression(2);

    @GuardedBy("this")
    private long observedAtNanos;

    public synchronized double seconds(double tokens, long nowNanos) {
        double[] terms = samples.solve(ASSUMED, SAMPLES_ASSUMED, kept(nowNanos));
        return Math.max(0, terms[0] + terms[1] * tokens / TOKENS_IN_UNIT);
    }

    public synchronized void observe(double tokens, double seconds, long nowNanos) {
        double limit = MOST_SURPRISE * Math.max(ASSUMED[0], seconds(tokens, nowNanos));
        samples.add(
                new double[] {1, tokens / TOKENS_IN_UNIT},
                Math.min(limit, Math.max(0, seconds)),
                KEPT_BY_SAMPLE * kept(nowNanos));
        observedAtNanos = nowNanos;
    }

    @GuardedBy("this")
    private double kept(long nowNanos) {
        return Math.exp(-Math.max(0, nowNanos - observedAtNanos) / FADE_NANOS);
    }
}
