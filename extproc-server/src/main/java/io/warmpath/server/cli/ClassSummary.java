package io.warmpath.server.cli;

import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Says which requests get which policy class, so that a file can be seen to mean what its author meant. */
final class ClassSummary {
    private ClassSummary() {}

    static String of(@Nullable ClassProfile root, Map<String, ClassProfile> models) {
        StringBuilder text = new StringBuilder();
        models.forEach((model, profile) -> describe("Model " + model, profile, text));
        if (root != null) {
            describe(models.isEmpty() ? "Every model" : "Every other model", root, text);
        }
        return text.toString();
    }

    private static void describe(String heading, ClassProfile profile, StringBuilder text) {
        text.append(heading).append('\n');
        profile.choices()
                .forEach((choice, classes) -> classes.forEach((minTokens, rules) -> {
                    String isDefault = choice.equals(profile.defaultChoice()) ? " (default)" : "";
                    String from = classes.size() > 1 ? " from " + minTokens + " uncached tokens" : "";
                    boolean waits = !rules.busy().equals(PolicyClass.Thresholds.NONE);
                    String order = waits ? rules.order().name().toLowerCase(Locale.ROOT) : "never waits";
                    text.append("  " + choice + isDefault + from + ": class " + rules.name() + ", quantum "
                            + rules.quantum() + ", " + order + "\n");
                }));
    }
}
