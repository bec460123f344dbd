package io.warmpath.router;

import io.warmpath.fleet.ModelWorkers;
import io.warmpath.policy.RoutingPolicy;
import io.warmpath.settings.RoutingSettings;
import java.util.HashMap;
import java.util.Map;

/** The settings in force, with the policies that they name. A request keeps the one that it arrived under. */
record RoutingConfig(RoutingSettings settings, RoutingPolicy policy, Map<String, RoutingPolicy> policyByModel) {
    static RoutingConfig of(RoutingSettings settings) {
        Map<String, RoutingPolicy> byModel = new HashMap<>();
        settings.policyByModel().forEach((model, policy) -> byModel.put(model, RoutingPolicy.of(policy)));
        return new RoutingConfig(settings, RoutingPolicy.of(settings.policy()), byModel);
    }

    RoutingPolicy policyOf(ModelWorkers served) {
        return policyByModel.isEmpty() || served.model().isEmpty()
                ? policy
                : policyByModel.getOrDefault(served.nameIn(policyByModel), policy);
    }
}
