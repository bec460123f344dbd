package io.warmpath.picker;

import io.warmpath.fleet.Worker;
import io.warmpath.policy.RoutingPolicy;
import java.util.function.Predicate;

/**
 * How to pick a worker for one request.
 *
 * @param isFree which workers are not saturated for the request's policy class
 * @param fallbacks how many further addresses to name
 * @param remotePrefillTokens from how many uncached tokens another worker will do the prefill
 * @param explainOnly whether to score every worker and reserve none
 */
public record PickOptions(
        RoutingPolicy policy,
        AffinityKey affinity,
        Predicate<Worker> isFree,
        int fallbacks,
        double remotePrefillTokens,
        boolean explainOnly) {
    /** For the same request's prefill worker. A session belongs to its decode worker. */
    public PickOptions forPrefill() {
        AffinityKey adapterOnly = new AffinityKey(null, affinity.adapter());
        return new PickOptions(policy, adapterOnly, worker -> true, 0, Double.POSITIVE_INFINITY, explainOnly);
    }
}
