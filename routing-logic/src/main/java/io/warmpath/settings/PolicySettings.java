package io.warmpath.settings;

/** A policy, and its thresholds and weights if it has any. Defaults are those of the router that it comes from. */
public sealed interface PolicySettings {
    PolicyName name();

    static PolicySettings defaultsOf(PolicyName name) {
        return switch (name.label()) {
            case "cache-aware" -> CacheAware.DEFAULTS;
            case "prefix-hash" -> PrefixHash.DEFAULTS;
            case "kv-cost" -> KvCost.DEFAULTS;
            default -> new Fixed(name);
        };
    }

    /** A policy with nothing to set. */
    record Fixed(PolicyName name) implements PolicySettings {}

    /**
     * SMG's.
     *
     * @param cacheThreshold the share of a prompt that must match, where KV events do not confirm the match
     */
    record CacheAware(double cacheThreshold, int balanceAbsThreshold, double balanceRelThreshold)
            implements PolicySettings {
        public static final CacheAware DEFAULTS = new CacheAware(0.3, 64, 1.5);

        @Override
        public PolicyName name() {
            return PolicyName.CACHE_AWARE;
        }
    }

    /** AIBrix's first. */
    record PrefixHash(int thresholdPercent) implements PolicySettings {
        public static final PrefixHash DEFAULTS = new PrefixHash(50);

        @Override
        public PolicyName name() {
            return PolicyName.PREFIX_HASH;
        }
    }

    /** Dynamo's. */
    record KvCost(
            double overlapScoreCredit,
            double overlapScoreCreditDecay,
            double prefillLoadScale,
            double decodeActiveRequestWeight,
            double hostCacheHitWeight,
            double diskCacheHitWeight,
            double routerTemperature)
            implements PolicySettings {
        public static final KvCost DEFAULTS = new KvCost(1, 0, 1, 0, 0.75, 0.25, 0);

        @Override
        public PolicyName name() {
            return PolicyName.KV_COST;
        }
    }
}
