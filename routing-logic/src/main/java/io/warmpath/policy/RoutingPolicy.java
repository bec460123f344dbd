package io.warmpath.policy;

import io.warmpath.api.Policy;
import io.warmpath.settings.PolicySettings;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;

/** A {@link Policy} that sees all that is known of each worker. It is called under the placement lock, so it must be quick. */
public interface RoutingPolicy {
    RoutingPolicy LEAST_REQUEST = (candidates, random) -> Cheapest.of(candidates, WorkerCandidate::requests, random);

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
            case "prefix-hash" -> new PrefixHashPolicy((PolicySettings.PrefixHash) settings);
            case "kv-cost" -> new KvCostPolicy((PolicySettings.KvCost) settings);
            case "lmetric" -> new LmetricPolicy();
            case "least-request" -> LEAST_REQUEST;
            case "round-robin" ->
                (candidates, random) ->
                        Cheapest.of(candidates, worker -> worker.load().lastPlacement(), random);
            default -> throw new IllegalArgumentException(settings.name().label());
        };
    }
}
