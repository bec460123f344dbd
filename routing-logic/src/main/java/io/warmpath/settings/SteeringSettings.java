package io.warmpath.settings;

import java.time.Duration;
import java.util.Map;

/**
 * What a decision may ask of the gateway.
 *
 * @param shadow whether the gateway chooses, and we only compare
 * @param fallbacks how many further workers are named
 * @param waitByModel the declared models, and how long a request may wait for one's first worker
 */
public record SteeringSettings(
        boolean shadow, int fallbacks, PrefillSettings prefill, Map<String, Duration> waitByModel) {
    public static final SteeringSettings DEFAULTS = new SteeringSettings(false, 2, PrefillSettings.SIDECAR, Map.of());
}
