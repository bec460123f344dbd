package io.warmpath.router;

import io.warmpath.fleet.ModelWorkers;
import io.warmpath.policy.RoutingPolicy;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.RoutingSettings;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings in force, with the policies that they name. A request keeps the one that it arrived under. */
record RoutingConfig(
        RoutingSettings settings,
        RoutingPolicy policy,
        Map<String, RoutingPolicy> policyByModel,
        @Nullable RoutingPolicy prefillPolicy) {
    static RoutingConfig of(RoutingSettings settings) {
        Map<String, RoutingPolicy> byModel = new HashMap<>();
        settings.policyByModel().forEach((model, policy) -> byModel.put(model, RoutingPolicy.of(policy)));
        PolicySettings forPrefill = settings.steering().prefill().policy();
        return new RoutingConfig(
                settings,
                RoutingPolicy.of(settings.policy()),
                byModel,
                forPrefill == null ? null : RoutingPolicy.of(forPrefill));
    }

    RoutingPolicy policyOf(ModelWorkers served) {
        return policyByModel.isEmpty() || served.model().isEmpty()
                ? policy
                : policyByModel.getOrDefault(served.nameIn(policyByModel), policy);
    }
}
