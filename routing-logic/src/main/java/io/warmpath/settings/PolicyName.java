package io.warmpath.settings;

import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** The policies that a user can choose from. */
public enum PolicyName {
    WARMPATH,
    CACHE_AWARE,
    PREFIX_HASH,
    KV_COST,
    LMETRIC,
    LEAST_REQUEST,
    ROUND_ROBIN;

    /** The name in flags, files and reports. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Reads a label, in any letter case. */
    public static PolicyName parse(String text) {
        for (PolicyName policy : values()) {
            if (policy.label().equalsIgnoreCase(text.strip().replace('_', '-'))) {
                return policy;
            }
        }
        String allowed = Arrays.stream(values()).map(PolicyName::label).collect(Collectors.joining(", "));
        throw new InvalidSettingException("expected one of " + allowed + ", not '" + text + "'");
    }
}
