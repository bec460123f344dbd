package io.warmpath.simulation.trace;

import io.warmpath.fleet.Role;
import io.warmpath.settings.AdmissionSettings;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One model's workers and settings, as a recording described them at one moment.
 *
 * @param policy the name of the one in force
 */
public record RecordedFleet(
        double timeMillis,
        String policy,
        boolean shadow,
        boolean admitsSessions,
        boolean hasPolicyClasses,
        @Nullable Duration firstTokenGoal,
        List<Member> workers) {
    /** What the router had not learned is NaN. */
    public record Member(
            String name,
            Role role,
            int blockSize,
            double cacheTokens,
            double prefillTokensPerSecond,
            double doublingDepth,
            double perTokenMillis) {
        static Member read(Fields row) {
            return new Member(
                    row.requiredName("name"),
                    "prefill".equalsIgnoreCase(row.requiredName("role")) ? Role.PREFILL : Role.DECODE,
                    row.tokens("block_size", 1),
                    positive(row, "cache_tokens"),
                    positive(row, "prefill_tokens_per_second"),
                    positive(row, "doubling_depth"),
                    positive(row, "per_token_ms"));
        }

        private static double positive(Fields row, String field) {
            double value = row.timeOrNaN(field);
            return value > 0 ? value : Double.NaN;
        }
    }

    static RecordedFleet read(Fields row) {
        return new RecordedFleet(
                row.time("time_ms"),
                row.requiredName("policy"),
                row.flag("shadow"),
                row.flag("admit_sessions"),
                row.flag("policy_classes"),
                row.has("first_token_goal_ms")
                        ? Duration.ofMillis(
                                row.whole("first_token_goal_ms", 1, AdmissionSettings.LONGEST_GOAL.toMillis()))
                        : null,
                row.objects("workers").stream().map(Member::read).toList());
    }
}
