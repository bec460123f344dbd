package io.warmpath.settings;

import java.time.Duration;

/**
 * How the router works.
 *
 * @param deadline how long a request may spend being parsed and tokenized
 */
public record RoutingSettings(PolicyName policy, boolean selfCheck, Duration deadline) {
    public static final RoutingSettings DEFAULTS =
            new RoutingSettings(PolicyName.WARMPATH, true, Duration.ofMillis(500));

    public RoutingSettings {
        if (deadline.isNegative() || deadline.isZero()) {
            throw new InvalidSettingException("the routing deadline must be positive");
        }
    }
}
