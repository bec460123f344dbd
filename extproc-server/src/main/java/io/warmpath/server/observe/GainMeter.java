package io.warmpath.server.observe;

import com.google.common.collect.MapMaker;
import io.prometheus.client.Counter;
import io.warmpath.fleet.EngineHits;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.gain.BalancedCaches;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.picker.PickResult;
import io.warmpath.server.observe.HitHistory.Hits;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sets the cache hits that routing gets beside those that plain balancing would. Thread-safe. */
public final class GainMeter {
    /** By the engines' own counters, which include other senders' requests. */
    public final HitHistory engines = new HitHistory();

    /** Expected on the workers that Warmpath chose. */
    public final HitHistory expected = new HitHistory();

    /** The same, for just the requests that {@link #balanced} has. */
    public final HitHistory compared = new HitHistory();

    public final HitHistory balanced = new HitHistory();

    /** In shadow mode, expected on the workers that the gateway chose. */
    public final HitHistory gateway = new HitHistory();

    private final Counter promptTokens;
    private final Counter cachedTokens;
    private final Counter prefillSeconds;

    /** By pool and base model. */
    private final Map<List<String>, BalancedCaches> caches = new ConcurrentHashMap<>();

    private final Map<Worker, EngineHits.Totals> lastRead =
            new MapMaker().weakKeys().makeMap();

    GainMeter(ModelSeries series) {
        promptTokens =
                series.counter("gain_prompt_tokens_total", "Prompt tokens compared with plain balancing.", "model");
        cachedTokens = series.counter(
                "gain_cached_tokens_total", "Those cached under each, as estimated.", "model", "chooser");
        prefillSeconds = series.counter(
                "gain_prefill_seconds_total", "Workers' time to compute the rest, as estimated.", "model", "chooser");
    }

    void placed(String pool, ModelWorkers served, PickResult pick) {
        PromptBlocks prompt = pick.blocks();
        if (prompt.isUnhashed()) {
            return;
        }
        Instant now = Instant.now();
        expected.add(now, new Hits(prompt.promptTokens(), pick.cachedTokens(), 0));
        BalancedCaches.Hit hit = balance(pool, served, prompt);
        if (hit != null) {
            String model = served.baseModel();
            promptTokens.labels(model).inc(hit.weight() * prompt.promptTokens());
            compared.add(now, count(model, "warmpath", pick, pick.cachedTokens(), hit.weight()));
            balanced.add(now, count(model, "balancer", pick, hit.cachedTokens(), hit.weight()));
        }
    }

    private Hits count(String model, String chooser, PickResult pick, int cached, double weight) {
        int prompt = pick.blocks().promptTokens();
        double seconds = pick.worker().load().prefillSeconds(Math.max(0, prompt - cached), cached, System.nanoTime());
        cachedTokens.labels(model, chooser).inc(weight * cached);
        prefillSeconds.labels(model, chooser).inc(weight * seconds);
        return new Hits(weight * prompt, weight * cached, weight * seconds);
    }

    /** Other replicas' requests come here too, since they would fill the same caches. */
    BalancedCaches.@Nullable Hit balance(String pool, ModelWorkers served, PromptBlocks prompt) {
        List<Worker> decoders = served.workers();
        List<Worker> prefillers = served.prefillers();
        return decoders.isEmpty()
                ? null
                : caches.computeIfAbsent(List.of(pool, served.baseModel()), unused -> new BalancedCaches())
                        .serve(
                                prompt,
                                decoders.size() + prefillers.size(),
                                i -> (i < decoders.size() ? decoders.get(i) : prefillers.get(i - decoders.size()))
                                        .capacityTokens());
    }

    /** Call at least once in each period of the history. */
    public void readEngines(Stream<Worker> workers) {
        Instant now = Instant.now();
        workers.forEach(worker -> {
            EngineHits.Totals totals = worker.engineHits().totals();
            EngineHits.Totals before = Objects.requireNonNullElse(lastRead.put(worker, totals), EngineHits.Totals.NONE);
            engines.add(
                    now,
                    new Hits(
                            (double) (totals.promptTokens() - before.promptTokens()),
                            (double) (totals.cachedTokens() - before.cachedTokens()),
                            0));
        });
    }

    void sweep(Set<String> served) {
        caches.keySet().removeIf(poolAndModel -> !served.contains(poolAndModel.get(1)));
    }
}
