package io.warmpath.simulation.replay;

import io.warmpath.settings.InvalidSettingException;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A latency goal, which is met when a share of the requests is within both limits. The second limit may be infinite.
 *
 * @param policyClass null for all requests
 */
public record Goal(@Nullable String policyClass, double share, double firstTokenMillis, double perTokenMillis) {
    public static final double USUAL_SHARE = 0.9;

    private static final String NUMBER = "\\s*([0-9]{1,9}(?:\\.[0-9]+)?)\\s*";
    private static final Pattern FORM =
            Pattern.compile("(?i)(?:(.+?):)??(?:\\s*p" + NUMBER + ":)?" + NUMBER + "(?:," + NUMBER + ")?");

    /** For nine in ten of all requests. */
    public Goal(double firstTokenMillis, double perTokenMillis) {
        this(null, USUAL_SHARE, firstTokenMillis, perTokenMillis);
    }

    /** Reads {@code [CLASS:][pN:]MS[,MS]}. */
    public static Goal parse(String text) {
        Matcher parts = FORM.matcher(text);
        Goal goal = !parts.matches()
                ? null
                : new Goal(
                        parts.group(1) == null ? null : parts.group(1).strip(),
                        parts.group(2) == null
                                ? USUAL_SHARE
                                : new BigDecimal(parts.group(2))
                                        .movePointLeft(2)
                                        .doubleValue(),
                        Double.parseDouble(parts.group(3)),
                        parts.group(4) == null ? Double.POSITIVE_INFINITY : Double.parseDouble(parts.group(4)));
        if (goal == null || goal.firstTokenMillis == 0 || goal.perTokenMillis == 0) {
            throw new InvalidSettingException(
                    "expected milliseconds above 0, such as 2000 or 2000,50 or chat:p99:1000, not '" + text + "'");
        }
        if (goal.share == 0 || goal.share > 1) {
            throw new InvalidSettingException("expected a percentile above 0 and up to 100, not '" + text + "'");
        }
        return goal;
    }

    boolean appliesTo(@Nullable String requestsClass) {
        return policyClass == null || policyClass.equalsIgnoreCase(requestsClass);
    }
}
