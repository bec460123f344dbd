package io.warmpath.policy;

import java.util.List;
import java.util.random.RandomGenerator;

/** LMetric's product: (queued prefill + this request's uncached tokens) × (requests + 1). */
final class LmetricPolicy implements RoutingPolicy {
    @Override
    public int choose(List<WorkerCandidate> candidates, RandomGenerator random) {
        return Cheapest.of(candidates, LmetricPolicy::cost, random);
    }

    private static double cost(WorkerCandidate worker) {
        // An empty prompt still computes a token, and would otherwise make load count for nothing.
        double prefill =
                worker.load().queuedTokens() + Math.max(1, worker.match().uncachedTokens());
        return prefill * (worker.load().requests() + 1);
    }
}
