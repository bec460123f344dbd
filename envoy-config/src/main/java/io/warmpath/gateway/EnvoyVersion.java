package io.warmpath.gateway;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A release line of Envoy, 1.{@code minor}. Configuration written for one also runs on later ones. */
public record EnvoyVersion(int minor) {
    public static final int FIRST_WITH_CUSTOM_STATS = 37;

    private static final int OLDEST_MINOR = 36;
    private static final Pattern RELEASE = Pattern.compile("[vV]?1\\.(\\d{1,4})(\\.\\d[\\w.-]*)?");

    public static final EnvoyVersion OLDEST = new EnvoyVersion(OLDEST_MINOR);

    public EnvoyVersion {
        if (minor < OLDEST_MINOR) {
            throw new IllegalArgumentException(
                    "Envoy 1." + minor + " is too old; 1." + OLDEST_MINOR + " or later is needed");
        }
    }

    /** Reads {@code 1.38}, {@code 1.38.2} or {@code v1.38.2-dev}. */
    public static EnvoyVersion parse(String text) {
        Matcher release = RELEASE.matcher(text.strip());
        if (!release.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not an Envoy version such as 1.38 or 1.38.2");
        }
        return new EnvoyVersion(Integer.parseInt(release.group(1)));
    }

    public boolean hasCustomStats() {
        return minor >= FIRST_WITH_CUSTOM_STATS;
    }

    boolean hasStatsScopes() {
        return minor >= 39;
    }

    boolean reportsServedEndpoint() {
        return minor >= 38;
    }

    @Override
    public String toString() {
        return "1." + minor;
    }
}
