package io.warmpath.settings;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One queue's rules.
 *
 * @param quantum the uncached tokens that it may send in each round between classes
 * @param giveUpAfter how long after its arrival a request that still waits is rejected, if sooner than the longest wait
 */
public record PolicyClass(
        String name,
        long quantum,
        Order order,
        Thresholds busy,
        Limits limits,
        @Nullable Duration giveUpAfter,
        @Nullable Duration firstTokenGoal) {
    /** Without a first-token goal. */
    public PolicyClass(
            String name, long quantum, Order order, Thresholds busy, Limits limits, @Nullable Duration giveUpAfter) {
        this(name, quantum, order, busy, limits, giveUpAfter, null);
    }
    /** A class that no worker is too busy for, and that takes any number of requests in their order. */
    public static PolicyClass unlimited(String name, long quantum, @Nullable Duration giveUpAfter) {
        return new PolicyClass(name, quantum, Order.FCFS, Thresholds.NONE, Limits.NONE, giveUpAfter);
    }

    /** Who goes first among one tenant's requests. */
    public enum Order {
        FCFS,
        WSPT,
        EDF
    }

    /**
     * A worker over any of these is busy. An unset one is infinite.
     *
     * @param prefillBatches in units of the engine's {@code max_num_batched_tokens}
     * @param cacheShare the share of its KV cache that running requests pin
     */
    public record Thresholds(double prefillTokens, double prefillBatches, double cacheShare) {
        public static final double UNSET = Double.POSITIVE_INFINITY;
        public static final Thresholds NONE = new Thresholds(UNSET, UNSET, UNSET);
    }

    /** What may wait, for each server of the model. */
    public record Limits(long requests, long rawTokens, long cachedTokens) {
        public static final long UNSET = Long.MAX_VALUE;
        public static final Limits NONE = new Limits(UNSET, UNSET, UNSET);
    }
}
