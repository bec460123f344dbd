package io.warmpath.picker;

import io.warmpath.fleet.Worker;
import io.warmpath.policy.RoutingPolicy;
import io.warmpath.settings.PrefillSettings;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How to pick the workers for one request.
 *
 * @param isFree which workers are not saturated for the request's policy class
 * @param fallbacks how many further addresses to name
 * @param explainOnly whether to score every worker and reserve none
 */
public record PickOptions(
        RoutingPolicy policy,
        RoutingPolicy prefillPolicy,
        AffinityKey affinity,
        Predicate<Worker> isFree,
        int fallbacks,
        @Nullable FirstTokenLimit goal,
        PrefillSettings prefill,
        boolean explainOnly) {
    /** For the same request's prefill worker. A session belongs to its decode worker. */
    PickOptions forPrefill() {
        return new PickOptions(
                prefillPolicy, prefillPolicy, affinity.withoutSession(), isFree, 0, goal, prefill, explainOnly);
    }

    /** For a request that is under way, which no class or goal holds back any more. */
    public PickOptions admitted() {
        return new PickOptions(policy, prefillPolicy, affinity, worker -> true, fallbacks, null, prefill, explainOnly);
    }
}
