package io.warmpath.policy;

import io.warmpath.api.Policy;
import io.warmpath.settings.PolicySettings;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;

/** A {@link Policy} that sees all that is known of each worker. It is called under the picker lock, so it must be quick. */
public interface RoutingPolicy {
    RoutingPolicy LEAST_REQUEST = lowest(WorkerCandidate::requests);

    /** The position of the choice among {@code candidates}, of which there is at least one. */
    int choose(List<WorkerCandidate> candidates, RandomGenerator random);

    /** Each candidate's cost, for explanations; NaN if the policy does not choose by one. */
    default ToDoubleFunction<WorkerCandidate> costAmong(List<WorkerCandidate> candidates) {
        return candidate -> Double.NaN;
    }

    /** Whether, in a large pool, it is enough to offer the longest matches and a random sample of the rest. */
    default boolean choosesFromSample() {
        return false;
    }

    static RoutingPolicy of(PolicySettings settings) {
        Supplier<Policy> external = settings.name().external();
        if (external != null) {
            return external.get()::choose;
        }
        return switch (settings.name().label()) {
            case "warmpath" -> new WarmpathPolicy();
            case "cache-aware" -> new CacheAwarePolicy((PolicySettings.CacheAware) settings);
            case "prefix-hash" -> prefixHash(((PolicySettings.PrefixHash) settings).thresholdPercent());
            case "kv-cost" -> new KvCostPolicy((PolicySettings.KvCost) settings);
            case "lmetric" -> lowest(RoutingPolicy::lmetricCost);
            case "least-request" -> LEAST_REQUEST;
            case "round-robin" -> lowest(worker -> worker.load().lastPlacement());
            default -> throw new IllegalArgumentException(settings.name().label());
        };
    }

    private static RoutingPolicy lowest(ToDoubleFunction<WorkerCandidate> cost) {
        return (candidates, random) -> Cheapest.of(candidates, cost, random);
    }

    /** AIBrix's first router: a random holder of the longest match if it is over the threshold, else any worker. */
    private static RoutingPolicy prefixHash(int thresholdPercent) {
        return lowest(worker -> worker.cachedTokens() * 100L / Math.max(1, worker.promptTokens()) > thresholdPercent
                ? -worker.cachedTokens()
                : 0);
    }

    /** LMetric's product. An empty prompt still computes a token, and would otherwise make load count for nothing. */
    private static double lmetricCost(WorkerCandidate worker) {
        return (worker.load().queuedTokens() + Math.max(1, worker.match().uncachedTokens())) * (worker.requests() + 1);
    }
}
