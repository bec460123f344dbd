package io.warmpath.policy;

import java.util.List;
import java.util.random.RandomGenerator;

/** Minimises (Q + U + U·E) × (B + 2): queued and uncached prefill, eviction of young blocks, and requests. */
final class WarmpathPolicy implements Policy {
    private static final double MAX_EVICTION_WEIGHT = 4;

    @Override
    public int choose(List<Candidate> candidates, RandomGenerator random) {
        double meanTailAge = candidates.stream().mapToLong(worker -> worker.cache().tailAgeNanos()).filter(age -> age >= 0).average().orElse(0);
        return Cheapest.of(candidates, worker -> cost(worker, meanTailAge), random);
    }

    private static double cost(Candidate worker, double meanTailAge) {
        double uncached = worker.match().uncachedTokens();
        long tailAge = worker.cache().tailAgeNanos();
        double eviction = tailAge < 0 ? 0 : Math.min(MAX_EVICTION_WEIGHT, meanTailAge / Math.max(1, tailAge));
        return (worker.load().queuedTokens() + Math.max(1, uncached) + uncached * eviction) * (worker.load().requests() + 2);
    }
}
