package io.warmpath.policy;

import io.warmpath.settings.PolicySettings;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * SMG's cache-aware policy. An imbalanced fleet, or a prompt that matches nowhere, goes by least load. Otherwise the
 * longest match wins, then the lower load, then the smaller index.
 */
record CacheAwarePolicy(PolicySettings.CacheAware settings) implements RoutingPolicy {
    private static final Comparator<WorkerCandidate> BY_REQUESTS =
            Comparator.comparingInt(worker -> worker.load().requests());
    private static final Comparator<WorkerCandidate> BY_LOAD =
            BY_REQUESTS.thenComparingLong(worker -> worker.load().placements());

    @Override
    public int choose(List<WorkerCandidate> candidates, RandomGenerator random) {
        WorkerCandidate leastLoaded = Collections.min(candidates, BY_LOAD);
        WorkerCandidate warmest = Collections.min(
                candidates,
                Comparator.<WorkerCandidate>comparingInt(worker -> -score(worker.match()))
                        .thenComparing(BY_REQUESTS)
                        .thenComparingLong(worker -> worker.cache().indexedTokens()));
        int least = leastLoaded.load().requests();
        int most = Collections.max(candidates, BY_REQUESTS).load().requests();
        boolean imbalanced =
                most - least > settings.balanceAbsThreshold() && most > least * settings.balanceRelThreshold();
        return candidates.indexOf(imbalanced || score(warmest.match()) == 0 ? leastLoaded : warmest);
    }

    private int score(WorkerCandidate.Match match) {
        boolean counts = match.byEvents() || match.gpuTokens() > settings.cacheThreshold() * match.promptTokens();
        return counts ? match.gpuTokens() : 0;
    }
}
