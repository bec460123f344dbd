package io.warmpath.policy;

import io.warmpath.settings.PolicySettings;
import java.util.List;
import java.util.random.RandomGenerator;

/** AIBrix's first router: a random holder of the longest match if it is over the threshold, else any worker. */
final class PrefixHashPolicy implements RoutingPolicy {
    private final int thresholdPercent;

    PrefixHashPolicy(PolicySettings.PrefixHash settings) {
        this.thresholdPercent = settings.thresholdPercent();
    }

    @Override
    public int choose(List<WorkerCandidate> candidates, RandomGenerator random) {
        return Cheapest.of(
                candidates,
                worker -> isOverThreshold(worker.match()) ? -worker.match().gpuTokens() : 0,
                random);
    }

    private boolean isOverThreshold(WorkerCandidate.Match match) {
        return match.gpuTokens() * 100L / Math.max(1, match.promptTokens()) > thresholdPercent;
    }
}
