package io.warmpath.server.engine;

import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The few figures that we read from a worker's Prometheus page.
 *
 * @param ranks by data-parallel rank; empty if the page is not an engine's
 * @param startSeconds when its process started, or 0 if it does not say
 */
record EngineMetrics(SortedMap<Integer, Rank> ranks, double startSeconds, boolean cachesPrefixes) {
    static final int MAX_RANKS = 256;
    static final EngineMetrics NONE = new EngineMetrics(new TreeMap<>(), 0, true);

    private static final Pattern SAMPLE =
            Pattern.compile("([\\w:]+)(?:\\{(.*)})?\\s+(\\d+\\.?\\d*(?:[eE][-+]?\\d+)?)(?:\\s.*)?");
    private static final Pattern LABEL = Pattern.compile("(\\w++)=\"((?:[^\"\\\\]++|\\\\.)*+)\"");
    private static final Pattern COUNT = Pattern.compile("\\d{1,15}");

    /** One KV cache. Sizes that are not reported are 0. */
    record Rank(int requests, int blockSize, long capacityTokens) {
        static final Rank UNREPORTED = new Rank(0, 0, 0);
    }

    private enum Figure {
        RUNNING,
        WAITING,
        BLOCK_SIZE,
        BLOCKS,
        TOKENS,
        CACHE_LABELS,
        START
    }

    private static final Map<String, Figure> FIGURES = Map.of(
            "vllm:num_requests_running", Figure.RUNNING,
            "vllm:num_requests_waiting", Figure.WAITING,
            "vllm:cache_config_info", Figure.CACHE_LABELS,
            "sglang:num_running_reqs", Figure.RUNNING,
            "sglang:num_queue_reqs", Figure.WAITING,
            "sglang:page_size", Figure.BLOCK_SIZE,
            "sglang:num_pages", Figure.BLOCKS,
            "sglang:cache_config_info", Figure.CACHE_LABELS,
            "process_start_time_seconds", Figure.START);

    static EngineMetrics parse(byte[] page) {
        SortedMap<Integer, Map<Figure, Long>> figures = new TreeMap<>();
        double startSeconds = 0;
        boolean cachesPrefixes = true;
        for (String line : new String(page, UTF_8).lines().toList()) {
            Figure figure = FIGURES.get(nameOf(line));
            Matcher sample = figure == null ? null : SAMPLE.matcher(line);
            if (figure == null || sample == null || !sample.matches()) {
                continue;
            }
            double value = Double.parseDouble(sample.group(3));
            Map<String, String> labels = labels(Objects.requireNonNullElse(sample.group(2), ""));
            long rank = count(labels, "engine", "dp_rank");
            if (figure == Figure.START) {
                startSeconds = value;
            } else if (rank < MAX_RANKS) {
                // The maximum, since every tensor-parallel rank repeats its cache's figures.
                Map<Figure, Long> own = figures.computeIfAbsent((int) rank, unused -> new EnumMap<>(Figure.class));
                own.merge(figure, (long) value, Math::max);
                own.merge(Figure.BLOCK_SIZE, count(labels, "block_size", "page_size"), Math::max);
                own.merge(Figure.BLOCKS, count(labels, "num_gpu_blocks", "num_pages"), Math::max);
                own.merge(Figure.TOKENS, count(labels, "kv_cache_size_tokens"), Math::max);
                cachesPrefixes &= !"false".equalsIgnoreCase(labels.get("enable_prefix_caching"));
            }
        }
        SortedMap<Integer, Rank> ranks = new TreeMap<>();
        figures.forEach((rank, own) -> ranks.put(rank, rankOf(own)));
        return new EngineMetrics(ranks, startSeconds, cachesPrefixes);
    }

    private static Rank rankOf(Map<Figure, Long> figures) {
        ToIntFunction<Figure> of = figure -> (int) Math.min(1 << 29, figures.getOrDefault(figure, 0L));
        int blockSize = of.applyAsInt(Figure.BLOCK_SIZE);
        // A hybrid model's blocks are shared between its attention groups, so the engine's own figure is better.
        int tokens = of.applyAsInt(Figure.TOKENS);
        return new Rank(
                of.applyAsInt(Figure.RUNNING) + of.applyAsInt(Figure.WAITING),
                blockSize,
                tokens > 0 ? tokens : (long) blockSize * of.applyAsInt(Figure.BLOCKS));
    }

    private static String nameOf(String line) {
        int end = 0;
        while (end < line.length() && line.charAt(end) != '{' && line.charAt(end) != ' ') {
            end++;
        }
        return line.substring(0, end);
    }

    private static Map<String, String> labels(String text) {
        Map<String, String> labels = new HashMap<>();
        LABEL.matcher(text).results().forEach(label -> labels.put(label.group(1), label.group(2)));
        return labels;
    }

    /** Engines print an unset number as {@code None}. */
    private static long count(Map<String, String> labels, String... names) {
        String text = Stream.of(names).map(labels::get).filter(Objects::nonNull).findFirst().orElse("");
        return COUNT.matcher(text).matches() ? Long.parseLong(text) : 0;
    }
}
