package io.warmpath.policy;

import io.warmpath.settings.PolicySettings;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Dynamo's cost, in blocks: the prefill that the worker would have outstanding, less a credit for what it holds, plus
 * the KV space that it would have pinned. A temperature above 0 samples among the costs instead of taking the lowest.
 */
record KvCostPolicy(PolicySettings.KvCost weights) implements RoutingPolicy {

    @Override
    public int choose(List<WorkerCandidate> candidates, RandomGenerator random) {
        double leastQueued = candidates.stream()
                .mapToDouble(worker -> worker.load().queuedTokens())
                .min()
                .orElseThrow();
        if (weights.routerTemperature() == 0) {
            return Cheapest.of(candidates, worker -> cost(worker, leastQueued), random);
        }
        DoubleSummaryStatistics costs = candidates.stream()
                .mapToDouble(worker -> cost(worker, leastQueued))
                .summaryStatistics();
        double spread = costs.getMax() > costs.getMin() ? costs.getMax() - costs.getMin() : 1;
        // The lowest of these has the probability exp(-cost / scale), normalised: the Gumbel-max trick.
        double scale = spread * weights.routerTemperature();
        return Cheapest.of(
                candidates, worker -> cost(worker, leastQueued) / scale + Math.log(random.nextExponential()), random);
    }

    double cost(WorkerCandidate worker, double leastQueuedTokens) {
        WorkerCandidate.Match match = worker.match();
        WorkerCandidate.Load load = worker.load();
        double block = worker.cache().blockSize();
        double excessBlocks = (load.queuedTokens() - leastQueuedTokens) / block;
        double requestBlocks = Math.max(1, Math.ceil(match.promptTokens() / block));
        double decay = 1 / (1 + weights.overlapScoreCreditDecay() * excessBlocks / requestBlocks);
        double credit = weights.overlapScoreCredit() * decay * match.gpuTokens()
                + weights.hostCacheHitWeight() * match.hostTokens()
                + weights.diskCacheHitWeight() * match.diskTokens();
        double prefill = Math.max(0, load.queuedTokens() + match.promptTokens() - credit);
        return (weights.prefillLoadScale() * prefill + load.activeTokens() + match.addedTokens()) / block
                + weights.decodeActiveRequestWeight() * load.requests();
    }
}
