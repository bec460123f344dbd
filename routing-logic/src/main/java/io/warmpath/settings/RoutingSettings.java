package io.warmpath.settings;

import java.time.Duration;
import java.util.Map;

/**
 * How the router works.
 *
 * @param policyByModel for the models that do not follow {@code policy}
 * @param deadline how long a request may spend being parsed and tokenized
 */
public record RoutingSettings(
        PolicySettings policy,
        Map<String, PolicySettings> policyByModel,
        AffinitySettings affinity,
        boolean selfCheck,
        Duration deadline,
        AdmissionSettings admission,
        SteeringSettings steering) {
    public static final Duration DEFAULT_DEADLINE = Duration.ofMillis(500);

    public RoutingSettings {
        if (deadline.isNegative() || deadline.isZero()) {
            throw new InvalidSettingException("the routing deadline must be positive");
        }
    }

    /** For one of several routers, which divide the memory for waiting requests between them. */
    public RoutingSettings sharedBy(int routers) {
        AdmissionSettings share = admission.withQueuedBytes(admission.queuedBytes() / routers);
        return new RoutingSettings(policy, policyByModel, affinity, selfCheck, deadline, share, steering);
    }

    public RoutingSettings withPrefill(PrefillSettings prefill) {
        SteeringSettings changed =
                new SteeringSettings(steering.shadow(), steering.fallbacks(), prefill, steering.waitByModel());
        return new RoutingSettings(policy, policyByModel, affinity, selfCheck, deadline, admission, changed);
    }

    /** One policy with its defaults, and no self-check. */
    public static RoutingSettings of(PolicyName policy, AdmissionSettings admission) {
        return new RoutingSettings(
                PolicySettings.defaultsOf(policy),
                Map.of(),
                AffinitySettings.DEFAULTS,
                false,
                DEFAULT_DEADLINE,
                admission,
                SteeringSettings.DEFAULTS);
    }
}
