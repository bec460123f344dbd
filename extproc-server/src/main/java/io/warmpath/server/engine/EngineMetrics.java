package io.warmpath.server.engine;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import java.util.Comparator;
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
 * @param startSeconds when its process started, or 0 if it does not say
 */
record EngineMetrics(SortedMap<Integer, Rank> ranks, Adapters adapters, double startSeconds, boolean cachesPrefixes) {
    static final EngineMetrics NONE = parse(new byte[0]);

    private static final int MAX_RANKS = 256;

    /**
     * One KV cache. What is not reported is 0.
     *
     * @param usage the share of the cache that running requests pin
     */
    record Rank(int requests, double usage, int blockSize, long capacityTokens) {
        static final Rank UNREPORTED = new Rank(0, 0, 0, 0);
    }

    /** The LoRA adapters in use, and how many fit on the GPU, or 0 if it does not say. */
    record Adapters(List<String> running, int slots) {}

    /** What the two engines call each figure. */
    private enum Figure {
        RUNNING("vllm:num_requests_running", "sglang:num_running_reqs"),
        WAITING("vllm:num_requests_waiting", "sglang:num_queue_reqs"),
        USAGE("vllm:kv_cache_usage_perc", "vllm:gpu_cache_usage_perc", "sglang:token_usage"),
        CACHE_LABELS("vllm:cache_config_info", "sglang:cache_config_info"),
        BLOCK_SIZE("sglang:page_size"),
        BLOCKS("sglang:num_pages"),
        ADAPTER_LABELS("vllm:lora_requests_info"),
        ADAPTER_SLOTS("sglang:lora_pool_slots_total"),
        START("process_start_time_seconds");

        static final Set<String> ALL_NAMES =
                Stream.of(values()).flatMap(figure -> figure.names.stream()).collect(Collectors.toSet());

        private final ImmutableSet<String> names;

        Figure(String... names) {
            this.names = ImmutableSet.copyOf(names);
        }

        Stream<MetricSample> in(List<MetricSample> samples) {
            return samples.stream().filter(sample -> names.contains(sample.name()));
        }

        /** Never a sum, since every tensor-parallel rank repeats its cache's figures. */
        double highest(List<MetricSample> samples) {
            return in(samples).mapToDouble(MetricSample::value).max().orElse(0);
        }
    }

    static EngineMetrics parse(byte[] page) {
        List<MetricSample> samples = MetricSample.in(page, Figure.ALL_NAMES);
        SortedMap<Integer, Rank> ranks = new TreeMap<>();
        samples.stream()
                .collect(Collectors.groupingBy(sample -> sample.count("engine", "dp_rank")))
                .forEach((rank, own) -> {
                    if (rank < MAX_RANKS
                            && Stream.concat(Figure.RUNNING.in(own), Figure.CACHE_LABELS.in(own))
                                    .findAny()
                                    .isPresent()) {
                        ranks.put(rank, rankOf(own));
                    }
                });
        boolean cachesPrefixes = Figure.CACHE_LABELS
                .in(samples)
                .noneMatch(cache -> "false".equalsIgnoreCase(cache.labels().get("enable_prefix_caching")));
        return new EngineMetrics(ranks, adaptersOf(samples), Figure.START.highest(samples), cachesPrefixes);
    }

    private static Rank rankOf(List<MetricSample> own) {
        MetricSample cache = Figure.CACHE_LABELS.in(own).findFirst().orElse(new MetricSample("", Map.of(), 0));
        int blockSize = Math.max(cache.count("block_size", "page_size"), (int) Figure.BLOCK_SIZE.highest(own));
        int blocks = Math.max(cache.count("num_gpu_blocks", "num_pages"), (int) Figure.BLOCKS.highest(own));
        // A hybrid model's blocks are shared between its attention groups, so the engine's own figure is better.
        int tokens = cache.count("kv_cache_size_tokens");
        return new Rank(
                (int) Math.min(1e9, Figure.RUNNING.highest(own) + Figure.WAITING.highest(own)),
                Math.min(1, Figure.USAGE.highest(own)),
                blockSize,
                tokens > 0 ? tokens : (long) blockSize * blocks);
    }

    /** vLLM keeps a series for every set of adapters that it has run, whose value is when it last did. */
    private static Adapters adaptersOf(List<MetricSample> samples) {
        return Figure.ADAPTER_LABELS
                .in(samples)
                .max(Comparator.comparingDouble(MetricSample::value))
                .map(newest -> new Adapters(
                        Splitter.on(',')
                                .omitEmptyStrings()
                                .trimResults()
                                .splitToList(newest.labels().getOrDefault("running_lora_adapters", "")),
                        newest.count("max_lora")))
                .orElse(new Adapters(List.of(), (int) Figure.ADAPTER_SLOTS.highest(samples)));
    }
}
