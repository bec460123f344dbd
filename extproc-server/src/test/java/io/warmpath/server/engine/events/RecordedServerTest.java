package io.warmpath.server.engine.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.api.Decision;
import io.warmpath.api.RouteRequest;
import io.warmpath.engine.CacheFeature;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.router.DefaultRouter;
import io.warmpath.router.RouterBuilder;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Routes the bodies that {@code e2e/real-engines/verify_caches.py} sent to vLLM's and SGLang's own servers, and feeds the router
 * the events that followed. It must predict the counts that they reported.
 */
class RecordedServerTest {
    private static final int BLOCK = 16;

    private record Counts(int prompt, int cached) {}

    private final List<Counts> predicted = new ArrayList<>();
    private final List<Counts> reported = new ArrayList<>();
    private final EventStats counters = new EventStats();

    @ParameterizedTest
    @CsvSource({
        "vllm-ranks,",
        "vllm-offload,",
        "vllm-offload-self-describing,",
        "vllm-eagle, SPECULATES",
        "vllm-window,",
        "vllm-window-eagle, SPECULATES",
        "vllm-mamba,",
        "vllm-mamba-eagle, SPECULATES",
        "sglang-ranks,",
        "sglang-hicache,",
        "sglang-hicache-page-1,"
    })
    void promptAndCachedTokensAreExact(String layout, CacheFeature feature) throws IOException {
        play(layout, feature == null ? Set.of() : Set.of(feature));
        assertThat(mispredicted()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"sglang-window, HIDES_WINDOWS", "sglang-mamba, HIDES_MAMBA"})
    void hitsThatEventsLeaveOpenAreMostlyRight(String layout, CacheFeature feature) throws IOException {
        play(layout, Set.of(feature));
        assertThat(predicted)
                .map(Counts::prompt)
                .isEqualTo(reported.stream().map(Counts::prompt).toList());
        assertThat(mispredicted()).hasSizeLessThanOrEqualTo(reported.size() * 5 / 100);
    }

    private List<String> mispredicted() {
        return IntStream.range(0, reported.size())
                .filter(i -> !predicted.get(i).equals(reported.get(i)))
                .mapToObj(i -> "request " + (i + 1) + ": " + predicted.get(i) + " for " + reported.get(i))
                .toList();
    }

    private void play(String layout, Set<CacheFeature> features) throws IOException {
        List<JsonNode> steps = RecordedEngineTest.steps(
                Assets.root().resolve("extproc-server/src/test/resources/servers/" + layout + ".jsonl.gz"));
        DefaultRouter router = new RouterBuilder().executor(Runnable::run).build();
        PromptEncoder encoder = PromptEncoder.load(
                Assets.tokenizer("smollm2"), Assets.root().resolve("e2e/real-engines/template.jinja"));
        Worker worker = router.fleet().add(WorkerId.of("10.0.0.1:8000"), Role.DECODE);
        EngineAdapter engine = layout.startsWith("vllm") ? Engines.VLLM : Engines.SGLANG;
        WorkerProfile profile =
                new WorkerProfile(engine, List.of("m"), Set.of(), new TokenSource.Local(encoder), BLOCK, 1536, true);
        worker.reportCacheFeatures(features);
        Sequencer sequencer = new Sequencer(layout, worker.blocks(), false, counters);
        for (JsonNode step : steps) {
            router.fleet().describe(worker, profile, System.nanoTime());
            worker.reportHealth(Health.HEALTHY, System.nanoTime());
            if (step.has("body")) {
                Decision decision = router.submit(RouteRequest.of(
                                step.get("path").asText(),
                                UTF_8.encode(step.get("body").asText())))
                        .join();
                predicted.add(new Counts(decision.promptTokens(), decision.cachedTokens()));
                reported.add(new Counts(
                        step.at("/usage/prompt").asInt(),
                        step.at("/usage/cached").asInt() / BLOCK * BLOCK));
                decision.placement().close();
            }
            RecordedEngineTest.publish(step, sequencer);
        }
        assertThat(reported).hasSizeGreaterThan(40).anyMatch(counts -> counts.cached() > 0);
        assertThat(List.of(counters.undecodable, counters.orphanStores, counters.gaps))
                .allMatch(count -> count.get() == 0);
    }
}
