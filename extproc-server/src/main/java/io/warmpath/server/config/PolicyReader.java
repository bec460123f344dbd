package io.warmpath.server.config;

import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import java.util.function.Function;

/** Reads a policy: its name alone, or a mapping of its name and settings. */
final class PolicyReader {
    private static final double MAX_WEIGHT = 1000;

    private PolicyReader() {}

    static PolicySettings read(Setting setting) {
        if (!setting.isSet()) {
            return PolicySettings.defaultsOf(PolicyName.WARMPATH);
        }
        if (!setting.isMapping()) {
            return PolicySettings.defaultsOf(nameIn(setting));
        }
        PolicyName name = setting.entries().entrySet().stream()
                .filter(entry -> entry.getKey().equalsIgnoreCase("name"))
                .map(entry -> nameIn(entry.getValue()))
                .findFirst()
                .orElseThrow(() -> setting.error("needs a 'name' beside its settings"));
        return switch (name.label()) {
            case "cache-aware" -> cacheAware(setting);
            case "prefix-hash" ->
                new PolicySettings.PrefixHash(setting.section("name", "threshold_percent")
                        .apply("threshold_percent")
                        .number(0, 100, PolicySettings.PrefixHash.DEFAULTS.thresholdPercent()));
            case "kv-cost" -> kvCost(setting);
            default -> PolicySettings.defaultsOf(nameIn(setting.section("name").apply("name")));
        };
    }

    private static PolicyName nameIn(Setting setting) {
        return setting.parsed("a policy's name", PolicyName::parse);
    }

    private static PolicySettings cacheAware(Setting setting) {
        Function<String, Setting> keys =
                setting.section("name", "cache_threshold", "balance_abs_threshold", "balance_rel_threshold");
        PolicySettings.CacheAware defaults = PolicySettings.CacheAware.DEFAULTS;
        return new PolicySettings.CacheAware(
                keys.apply("cache_threshold").decimal(0, 1, defaults.cacheThreshold()),
                keys.apply("balance_abs_threshold").number(0, 1_000_000, defaults.balanceAbsThreshold()),
                keys.apply("balance_rel_threshold").decimal(1, MAX_WEIGHT, defaults.balanceRelThreshold()));
    }

    private static PolicySettings kvCost(Setting setting) {
        Function<String, Setting> keys = setting.section(
                "name",
                "overlap_score_credit",
                "overlap_score_credit_decay",
                "prefill_load_scale",
                "decode_active_request_weight",
                "host_cache_hit_weight",
                "disk_cache_hit_weight",
                "router_temperature");
        PolicySettings.KvCost defaults = PolicySettings.KvCost.DEFAULTS;
        return new PolicySettings.KvCost(
                keys.apply("overlap_score_credit").decimal(0, MAX_WEIGHT, defaults.overlapScoreCredit()),
                keys.apply("overlap_score_credit_decay").decimal(0, MAX_WEIGHT, defaults.overlapScoreCreditDecay()),
                keys.apply("prefill_load_scale").decimal(0, MAX_WEIGHT, defaults.prefillLoadScale()),
                keys.apply("decode_active_request_weight").decimal(0, 1_000_000, defaults.decodeActiveRequestWeight()),
                keys.apply("host_cache_hit_weight").decimal(0, 1, defaults.hostCacheHitWeight()),
                keys.apply("disk_cache_hit_weight").decimal(0, 1, defaults.diskCacheHitWeight()),
                keys.apply("router_temperature").decimal(0, MAX_WEIGHT, defaults.routerTemperature()));
    }
}
