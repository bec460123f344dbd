package io.warmpath.policy;

import io.warmpath.settings.PolicySettings;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;

/** Chooses a worker. Called under the placement lock, so it must be quick and must keep nothing. */
public interface Policy {
    /** The position of the choice among {@code candidates}, of which there is at least one. */
    int choose(List<Candidate> candidates, RandomGenerator random);

    /** Each candidate's cost, for explanations; NaN if the policy does not choose by one. */
    default ToDoubleFunction<Candidate> costAmong(List<Candidate> candidates) {
        return candidate -> Double.NaN;
    }

    /** Whether, in a large pool, it is enough to offer the longest matches and a random sample of the rest. */
    default boolean choosesFromSample() {
        return false;
    }

    static Policy of(PolicySettings settings) {
        return switch (settings.name()) {
            case WARMPATH -> new WarmpathPolicy();
            case CACHE_AWARE -> new CacheAwarePolicy((PolicySettings.CacheAware) settings);
            case PREFIX_HASH -> new PrefixHashPolicy((PolicySettings.PrefixHash) settings);
            case KV_COST -> new KvCostPolicy((PolicySettings.KvCost) settings);
            case LMETRIC -> new LmetricPolicy();
            case LEAST_REQUEST -> new LeastRequestPolicy();
            case ROUND_ROBIN -> new RoundRobinPolicy();
        };
    }
}
