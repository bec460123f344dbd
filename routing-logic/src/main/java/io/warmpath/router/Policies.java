package io.warmpath.router;

import io.warmpath.fleet.ModelWorkers;
import io.warmpath.policy.Policy;
import io.warmpath.settings.RoutingSettings;
import java.util.HashMap;
import java.util.Map;

/** Which policy each model follows. */
final class Policies {
    private final Policy usual;
    private final Map<String, Policy> byModel = new HashMap<>();

    Policies(RoutingSettings settings) {
        usual = Policy.of(settings.policy());
        settings.policyByModel().forEach((model, policy) -> byModel.put(model, Policy.of(policy)));
    }

    Policy of(ModelWorkers pool) {
        return byModel.isEmpty() || pool.model().isEmpty() ? usual : byModel.getOrDefault(pool.nameIn(byModel), usual);
    }
}
