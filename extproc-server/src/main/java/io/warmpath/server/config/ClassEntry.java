package io.warmpath.server.config;

import io.warmpath.settings.PolicyClass;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One item of {@code policy_classes}. */
record ClassEntry(PolicyClass rules, Function<String, Setting> keys) {
    private static final List<String> COMMON_KEYS = List.of(
            "name",
            "quantum",
            "queue_policy",
            "prefill_busy_threshold",
            "prefill_busy_threshold_frac",
            "decode_busy_threshold_frac",
            "request_queue_limit_per_worker",
            "raw_isl_token_queue_limit_per_worker",
            "cached_token_queue_limit_per_worker",
            "first_token_goal_ms");
    private static final List<String> MATRIX_KEYS = List.of("policy_family", "cache_bucket");
    private static final List<String> FLAT_KEYS = List.of("slo_ttft_ms", "controlled_delay");
    private static final List<String> IGNORED_KEYS =
            List.of("busy_worker_ratio", "queue_admission", "active_requests_per_worker");

    /** Leaves room to add a quantum to a deficit. */
    private static final long MAX_QUANTUM = 1_000_000_000_000_000_000L;

    private static final double MAX_FRACTION = 1e12;
    private static final long MAX_GOAL_MILLIS = 0xFFFF_FFFFL;

    static ClassEntry read(Setting item, boolean matrix, List<String> warnings) {
        Function<String, Setting> keys = item.section(Stream.of(COMMON_KEYS, MATRIX_KEYS, FLAT_KEYS, IGNORED_KEYS)
                .flatMap(List::stream)
                .toArray(String[]::new));
        for (Setting foreign : setAmong(matrix ? FLAT_KEYS : MATRIX_KEYS, keys)) {
            throw foreign.error(
                    matrix
                            ? "belongs to the flat schema, but this profile has a matrix's keys"
                            : "needs default_policy_family and uncached_isl_buckets in its profile");
        }
        setAmong(IGNORED_KEYS, keys).forEach(key -> warnings.add(key.place() + ": Warmpath does not act on this key"));
        PolicyClass.Order order = order(keys.apply("queue_policy"), matrix);
        PolicyClass rules = new PolicyClass(
                name(keys.apply("name")),
                keys.apply("quantum").whole(1, MAX_QUANTUM),
                order,
                thresholds(keys),
                new PolicyClass.Limits(
                        limit(keys.apply("request_queue_limit_per_worker")),
                        limit(keys.apply("raw_isl_token_queue_limit_per_worker")),
                        limit(keys.apply("cached_token_queue_limit_per_worker"))),
                giveUpAfter(keys, order, warnings),
                AdmissionConfig.firstTokenGoal(keys.apply("first_token_goal_ms")));
        if (rules.busy().equals(PolicyClass.Thresholds.NONE)
                && rules.firstTokenGoal() == null
                && (!rules.limits().equals(PolicyClass.Limits.NONE) || rules.giveUpAfter() != null)) {
            warnings.add(item.place() + ": class '" + rules.name()
                    + "' has no busy threshold, so it never waits and its limits do nothing");
        }
        return new ClassEntry(rules, keys);
    }

    Setting at(String key) {
        return keys.apply(key);
    }

    boolean isInFamily() {
        return !setAmong(MATRIX_KEYS, keys).isEmpty();
    }

    private static List<Setting> setAmong(List<String> names, Function<String, Setting> keys) {
        return names.stream().map(keys).filter(Setting::isSet).toList();
    }

    static String name(Setting setting) {
        String expected = "a name of letters, digits, '_', '.' and '-'";
        String name = setting.scalar(expected);
        if (!name.matches("[A-Za-z0-9_.-]+")) {
            throw setting.error("expected " + expected + ", not '" + name + "'");
        }
        return name;
    }

    private static PolicyClass.Order order(Setting setting, boolean matrix) {
        if (!setting.isSet()) {
            return matrix ? PolicyClass.Order.FCFS : PolicyClass.Order.EDF;
        }
        List<String> allowed = matrix ? List.of("fcfs", "wspt") : List.of("fcfs", "wspt", "edf");
        String expected = "one of " + String.join(", ", allowed);
        String text = setting.scalar(expected);
        if (!allowed.contains(text.toLowerCase(Locale.ROOT))) {
            throw setting.error("expected " + expected + ", not '" + text + "'");
        }
        return PolicyClass.Order.valueOf(text.toUpperCase(Locale.ROOT));
    }

    private static PolicyClass.Thresholds thresholds(Function<String, Setting> keys) {
        Setting tokens = keys.apply("prefill_busy_threshold");
        return new PolicyClass.Thresholds(
                tokens.isSet() ? (double) tokens.whole(0, Long.MAX_VALUE) : PolicyClass.Thresholds.UNSET,
                keys.apply("prefill_busy_threshold_frac").decimal(0, MAX_FRACTION, PolicyClass.Thresholds.UNSET),
                keys.apply("decode_busy_threshold_frac").decimal(0, MAX_FRACTION, PolicyClass.Thresholds.UNSET));
    }

    private static long limit(Setting setting) {
        return setting.isSet() ? setting.whole(0, Long.MAX_VALUE) : PolicyClass.Limits.UNSET;
    }

    private static @Nullable Duration giveUpAfter(
            Function<String, Setting> keys, PolicyClass.Order order, List<String> warnings) {
        Setting goal = keys.apply("slo_ttft_ms");
        Duration due = goal.isSet() ? Duration.ofMillis(goal.whole(1, MAX_GOAL_MILLIS)) : null;
        Setting controlled = keys.apply("controlled_delay");
        if (!controlled.flag(false)) {
            return null;
        }
        if (order != PolicyClass.Order.EDF) {
            throw controlled.error("needs queue_policy: edf");
        }
        if (due == null) {
            warnings.add(controlled.place() + ": does nothing without slo_ttft_ms");
        }
        return due;
    }
}
