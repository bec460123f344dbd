package io.warmpath.server.config;

import io.warmpath.settings.AdmissionSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The {@code admission} section, with the policy file that it or a flag names.
 *
 * @param file the policy file, or null if there is none
 */
record AdmissionConfig(
        AdmissionSettings settings,
        int rejectStatus,
        @Nullable Path file,
        List<String> warnings) {
    /** Well inside the hour to which Envoy's timer can be extended. */
    private static final int LONGEST_WAIT_MILLIS = 30 * 60 * 1000;

    /** Whom the classes' limits and shares hold for. */
    enum Scope {
        REPLICA,
        FLEET
    }

    static @Nullable Duration firstTokenGoal(Setting setting) {
        return setting.isSet() ? Duration.ofMillis(setting.whole(1, AdmissionSettings.LONGEST_GOAL.toMillis())) : null;
    }

    static AdmissionConfig read(Setting section, Path configFile, Overrides flags, long heldBytes) {
        Path flag = flags.policyClasses();
        Function<String, Setting> keys = section.section(
                "policy_classes",
                "max_num_batched_tokens",
                "max_wait_ms",
                "queued_mib",
                "reject_status",
                "sessions",
                "max_session_wait_ms",
                "first_token_goal_ms",
                "scope");
        Setting named = keys.apply("policy_classes");
        PolicyClassFile classes = PolicyClassFile.NONE;
        if (flag != null) {
            classes = PolicyClassFile.read(flag);
        } else if (named.isSet()) {
            classes = named.parsed("a file's path", path -> PolicyClassFile.read(configFile.resolveSibling(path)));
        }
        // In duplex mode we hold the bodies of queued requests, which must leave room for requests that are not queued.
        Setting queued = keys.apply("queued_mib");
        long queuedBytes = queued.isSet() ? queued.whole(1, 1 << 20) << 20 : heldBytes / 2;
        if (queuedBytes >= heldBytes) {
            throw queued.error("must be less than limits.held_mib, which is " + (heldBytes >> 20));
        }
        int batchTokens =
                keys.apply("max_num_batched_tokens").number(1, 100_000_000, AdmissionSettings.OFF.batchTokens());
        int defaultWaitMillis = (int) AdmissionSettings.OFF.longestWait().toMillis();
        Duration wait = Duration.ofMillis(keys.apply("max_wait_ms").number(1, LONGEST_WAIT_MILLIS, defaultWaitMillis));
        int sessionMillis = keys.apply("max_session_wait_ms")
                .number(1, LONGEST_WAIT_MILLIS, (int) AdmissionSettings.DEFAULT_SESSION_WAIT.toMillis());
        Duration goalInFile = firstTokenGoal(keys.apply("first_token_goal_ms"));
        Duration goalByFlag = flags.serving().firstTokenGoal();
        boolean sessions = keys.apply("sessions").flag(false) || flags.serving().admitSessions();
        return new AdmissionConfig(
                new AdmissionSettings(classes.root(), classes.models(), batchTokens, wait, queuedBytes)
                        .withSessionWait(sessions ? Duration.ofMillis(sessionMillis) : null)
                        .withFirstTokenGoal(goalByFlag != null ? goalByFlag : goalInFile)
                        .withFleetWide(keys.apply("scope").isSet()
                                && keys.apply("scope").oneOf(Scope.class) == Scope.FLEET),
                keys.apply("reject_status").number(400, 599, 429),
                flag != null ? flag : named.pathBeside(configFile),
                classes.warnings());
    }
}
