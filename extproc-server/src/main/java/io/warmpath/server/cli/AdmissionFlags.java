package io.warmpath.server.cli;

import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.InvalidSettingException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags, common to {@code serve} and {@code replay}, that decide when requests run. */
final class AdmissionFlags {
    @Option(
            names = "--admit-sessions",
            description =
                    "When conversations outgrow the KV caches, make new ones wait for room, so that the others keep their cache hits.")
    boolean admitSessions;

    @Option(
            names = "--first-token-goal",
            paramLabel = "MS",
            description =
                    "Place and order requests to get their first token this soon, and refuse those that would not.")
    private @Nullable Long goalMillis;

    @Nullable
    Duration firstTokenGoal() {
        long most = AdmissionSettings.LONGEST_GOAL.toMillis();
        if (goalMillis != null && (goalMillis < 1 || goalMillis > most)) {
            throw new InvalidSettingException("--first-token-goal: expected 1 to " + most + " ms, not " + goalMillis);
        }
        return goalMillis == null ? null : Duration.ofMillis(goalMillis);
    }
}
