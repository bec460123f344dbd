package io.warmpath.server.engine;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.warmpath.engine.CacheFeature;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.EngineMetric;
import io.warmpath.engine.ServerInfo;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.EngineHits;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The few figures that we read from a worker's Prometheus page.
 *
 * @param ranks by data-parallel rank; empty if the page is not an engine's
 * @param hits by rank. SGLang counts them for the whole server, and they then stand under rank 0
 * @param startSeconds when its process started, or 0 if it does not say
 * @param engine whose names the page uses
 */
record EngineMetrics(
        SortedMap<Integer, Rank> ranks,
        Map<Integer, EngineHits.Reading> hits,
        Adapters adapters,
        double startSeconds,
        boolean cachesPrefixes,
        boolean asleep,
        Set<CacheFeature> features,
        EngineAdapter engine) {
    private static final String START_TIME = "process_start_time_seconds";

    /** Every engine's names, since a page may be read before its engine is known. */
    private static final Map<EngineMetric, List<String>> NAMES = Maps.toMap(
            List.of(EngineMetric.values()),
            metric -> Stream.concat(Engines.ALL.stream(), Stream.of(Engines.OTHER))
                    .flatMap(engine -> engine.namesOf(metric).stream())
                    .toList());

    private static final Set<String> WANTED = Stream.of(
                    Stream.of(START_TIME),
                    NAMES.values().stream().flatMap(List::stream),
                    Engines.ALL.stream().flatMap(engine -> engine.featureSeries().keySet().stream()))
            .flatMap(names -> names)
            .collect(Collectors.toSet());

    static final EngineMetrics NONE = parse(new byte[0]);

    /**
     * One KV cache. What is not reported is 0.
     *
     * @param usage the share of the cache that running requests pin
     */
    record Rank(int running, int waiting, double usage, int blockSize, long capacityTokens) {
        static final Rank UNREPORTED = new Rank(0, 0, 0, 0, 0);

        int requests() {
            return running + waiting;
        }
    }

    /** The LoRA adapters in use, and how many fit on the GPU, or 0 if it does not say. */
    record Adapters(List<String> running, int slots) {}

    static EngineMetrics parse(byte[] page) {
        List<MetricSample> samples = MetricSample.in(page, WANTED);
        Map<Integer, List<MetricSample>> byRank = new HashMap<>(samples.stream()
                .collect(Collectors.groupingBy(sample -> sample.count(names(EngineMetric.RANK_LABEL)))));
        Map<Integer, EngineHits.Reading> hits = Map.copyOf(Maps.transformValues(
                byRank,
                own -> new EngineHits.Reading(
                        sum(EngineMetric.PROMPT_TOKENS, own),
                        sum(EngineMetric.CACHED_TOKENS, own),
                        sum(EngineMetric.LOADED_TOKENS, own))));
        byRank.entrySet()
                .removeIf(rank -> rank.getKey() >= ServerInfo.MAX_RANKS
                        || Stream.concat(
                                        named(names(EngineMetric.RUNNING_REQUESTS), rank.getValue()),
                                        named(names(EngineMetric.CACHE_INFO), rank.getValue()))
                                .findAny()
                                .isEmpty());
        SortedMap<Integer, Rank> ranks = new TreeMap<>();
        byRank.forEach((rank, own) -> ranks.put(rank, rankOf(own, byRank.size())));
        EngineAdapter engine = Engines.ALL.stream()
                .filter(each -> Stream.of(EngineMetric.RUNNING_REQUESTS, EngineMetric.CACHE_INFO)
                        .anyMatch(metric ->
                                named(each.namesOf(metric), samples).findAny().isPresent()))
                .findFirst()
                .orElse(Engines.OTHER);
        boolean cachesPrefixes = named(names(EngineMetric.CACHE_INFO), samples)
                .noneMatch(cache -> "false".equalsIgnoreCase(cache.labels().get("enable_prefix_caching")));
        boolean asleep = named(names(EngineMetric.SLEEP_STATE), samples)
                .anyMatch(state ->
                        state.value() > 0 && !"awake".equals(state.labels().get("sleep_state")));
        return new EngineMetrics(
                ranks,
                hits,
                adaptersOf(samples),
                highest(List.of(START_TIME), samples),
                cachesPrefixes,
                asleep,
                featuresOf(engine, samples),
                engine);
    }

    private static Set<CacheFeature> featuresOf(EngineAdapter engine, List<MetricSample> samples) {
        Set<CacheFeature> features = EnumSet.noneOf(CacheFeature.class);
        engine.featureSeries().forEach((name, feature) -> {
            if (named(List.of(name), samples)
                    .anyMatch(sample -> sample.value() > 0 || feature == CacheFeature.SPECULATES)) {
                features.add(feature);
            }
        });
        return features;
    }

    private static Rank rankOf(List<MetricSample> own, int ranks) {
        MetricSample cache =
                named(names(EngineMetric.CACHE_INFO), own).findFirst().orElse(new MetricSample("", Map.of(), 0));
        int blockSize = Math.max(
                cache.count(names(EngineMetric.BLOCK_SIZE_LABEL)), (int) highest(names(EngineMetric.BLOCK_SIZE), own));
        int blocks = Math.max(
                cache.count(names(EngineMetric.BLOCKS_LABEL))
                        + cache.count(names(EngineMetric.SERVER_BLOCKS_LABEL)) / ranks,
                (int) highest(names(EngineMetric.BLOCKS), own));
        // A hybrid model's blocks are shared between its attention groups, so the engine's own figure is better.
        int tokens = cache.count(names(EngineMetric.CACHE_TOKENS_LABEL));
        return new Rank(
                (int) Math.min(1e9, highest(names(EngineMetric.RUNNING_REQUESTS), own)),
                (int) Math.min(1e9, highest(names(EngineMetric.WAITING_REQUESTS), own)),
                Math.min(1, highest(names(EngineMetric.KV_CACHE_USAGE), own)),
                blockSize,
                tokens > 0 ? tokens : (long) blockSize * blocks);
    }

    /** vLLM keeps a series for every set of adapters that it has run, whose value is when it last did. */
    private static Adapters adaptersOf(List<MetricSample> samples) {
        return named(names(EngineMetric.LORA_INFO), samples)
                .max(Comparator.comparingDouble(MetricSample::value))
                .map(newest -> new Adapters(
                        Splitter.on(',')
                                .omitEmptyStrings()
                                .trimResults()
                                .splitToList(newest.labels().getOrDefault("running_lora_adapters", "")),
                        newest.count(List.of("max_lora"))))
                .orElse(new Adapters(List.of(), (int) highest(names(EngineMetric.LORA_SLOTS), samples)));
    }

    private static List<String> names(EngineMetric metric) {
        return NAMES.getOrDefault(metric, List.of());
    }

    private static Stream<MetricSample> named(List<String> names, List<MetricSample> samples) {
        return samples.stream().filter(sample -> names.contains(sample.name()));
    }

    private static long sum(EngineMetric metric, List<MetricSample> samples) {
        return (long)
                named(names(metric), samples).mapToDouble(MetricSample::value).sum();
    }

    /** Never a sum, since every tensor-parallel rank repeats its cache's figures. */
    private static double highest(List<String> names, List<MetricSample> samples) {
        return named(names, samples).mapToDouble(MetricSample::value).max().orElse(0);
    }
}
