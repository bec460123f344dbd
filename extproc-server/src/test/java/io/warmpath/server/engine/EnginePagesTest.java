package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.engine.CacheFeature;
import io.warmpath.engine.ServerInfo;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.EngineHits;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EnginePagesTest {
    private static EngineMetrics metrics(String page) {
        return EngineMetrics.parse(page.getBytes(UTF_8));
    }

    /** The page of a server that {@code e2e/real-engines/cache_layouts.py} describes. */
    private static EngineMetrics recorded(String layout) throws IOException {
        Path recording = Assets.root().resolve("extproc-server/src/test/resources/servers/" + layout + ".jsonl.gz");
        try (InputStream lines = new GZIPInputStream(Files.newInputStream(recording))) {
            return metrics(new ObjectMapper().readTree(lines).get("metrics").asText());
        }
    }

    private static ModelList models(String json) throws IOException {
        return ModelList.of(new EngineClient.Answer(200, json.getBytes(UTF_8), true));
    }

    @Test
    void readsARealVllmsMetrics() throws IOException {
        EngineMetrics metrics = EngineMetrics.parse(Files.readAllBytes(Assets.shared("fixtures/vllm/metrics.txt")));

        assertThat(metrics.ranks()).isEqualTo(Map.of(0, new EngineMetrics.Rank(0, 0, 0, 32, 2560)));
        assertThat(metrics.startSeconds()).isEqualTo(1.79823297714e9);
        assertThat(metrics.cachesPrefixes()).isTrue();
    }

    @Test
    void aRealVllmsPageGivesEachRanksCacheAndItsStartTime() throws IOException {
        EngineMetrics metrics = recorded("vllm-ranks");

        EngineMetrics.Rank idle = new EngineMetrics.Rank(0, 0, 0, 16, 1536);
        assertThat(metrics.engine()).isEqualTo(Engines.VLLM);
        assertThat(metrics.ranks()).isEqualTo(Map.of(0, idle, 1, idle));
        assertThat(metrics.startSeconds()).isGreaterThan(1e9);
        assertThat(metrics.cachesPrefixes()).isTrue();
    }

    @Test
    void aRealSglangsPageGivesEachRanksCacheAndUsage() throws IOException {
        EngineMetrics metrics = recorded("sglang-ranks");

        assertThat(metrics.engine()).isEqualTo(Engines.SGLANG);
        assertThat(metrics.ranks()).containsOnlyKeys(0, 1).allSatisfy((number, rank) -> {
            assertThat(rank.blockSize()).isEqualTo(16);
            assertThat(rank.capacityTokens()).isEqualTo(1536);
            assertThat(rank.usage()).isStrictlyBetween(0.0, 1.0);
        });
    }

    @Test
    void sglangsTensorParallelRanksAreNotSummed() {
        assertThat(metrics("""
                        sglang:num_running_reqs{dp_rank="0",tp_rank="0"} 3.0
                        sglang:num_running_reqs{dp_rank="0",tp_rank="1"} 3.0
                        sglang:num_queue_reqs{dp_rank="0",tp_rank="0"} 2.0
                        sglang:token_usage{dp_rank="0",tp_rank="0"} 0.25
                        sglang:page_size{dp_rank="0",tp_rank="0"} 64.0
                        sglang:num_pages{dp_rank="0",tp_rank="0"} 1e+03
                        sglang:num_running_reqs{model_name="a \\"dp_rank=\\"7\\"}",dp_rank="1",tp_rank="2"} 1.0 1700000000
                        """).ranks())
                .isEqualTo(Map.of(
                        0, new EngineMetrics.Rank(3, 2, 0.25, 64, 64_000), 1, new EngineMetrics.Rank(1, 0, 0, 0, 0)));
    }

    @Test
    void theNewestSeriesNamesTheRunningAdapters() {
        assertThat(metrics("""
                        vllm:lora_requests_info{max_lora="2",running_lora_adapters="b,c"} 1.7e+09
                        vllm:lora_requests_info{max_lora="2",running_lora_adapters="a"} 1.6e+09
                        """).adapters()).isEqualTo(new EngineMetrics.Adapters(List.of("b", "c"), 2));
    }

    @Test
    void oddLinesAndLongerNamesAreIgnored() {
        EngineMetrics metrics = metrics("""
                vllm:num_requests_waiting_by_reason{engine="0",reason="capacity"} 9.0
                vllm:num_requests_waiting{engine="0"} NaN
                vllm:num_requests_running 2
                vllm:cache_config_info{block_size="None",num_gpu_blocks="None",enable_prefix_caching="False"} 1.0
                <html>
                """);

        assertThat(metrics.ranks()).isEqualTo(Map.of(0, new EngineMetrics.Rank(2, 0, 0, 0, 0)));
        assertThat(metrics.cachesPrefixes()).isFalse();
    }

    @Test
    void adaptersAreToldFromTheBaseModelWhoseFolderMayNameItsHubModel() throws IOException {
        String root = "/cache/hub/models--org--a-b/snapshots/12ab";
        ModelList list = models("""
                {"data":[{"id":"sql","root":"/adapters/sql","parent":"m"},{"id":"m","root":"%s","parent":null},
                {"id":"org/alias"}]}""".formatted(root));

        assertThat(list)
                .isEqualTo(new ModelList(Engines.OTHER, List.of("m", "org/alias"), Set.of("sql"), root, list.cards()));
        assertThat(list.cards()).containsOnlyKeys("sql", "m", "org/alias");
        assertThat(list.tokenizerNames(ServerInfo.NONE)).containsExactly(root, "org/a-b", "org/alias");
        assertThat(models("{\"data\":[{\"id\":\"m\",\"owned_by\":\"sglang\"}]}").engine())
                .isEqualTo(Engines.SGLANG);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "<html>", "[]", "{\"data\":[]}", "{\"data\":[{\"id\":7}]}"})
    void aListWithoutModelsIsNoEvidence(String json) {
        assertThatThrownBy(() -> models(json)).isInstanceOf(IOException.class);
    }

    @ParameterizedTest
    @CsvSource({
        "vllm-window,",
        "vllm-eagle, SPECULATES",
        "vllm-offload, OFFLOADS",
        "sglang-ranks,",
        "sglang-hicache, OFFLOADS",
        "sglang-window, HIDES_WINDOWS",
        "sglang-mamba, HIDES_MAMBA"
    })
    void aRealServersMetricsShowWhatItsEventsDoNot(String layout, CacheFeature feature) throws IOException {
        EngineMetrics metrics = recorded(layout);

        assertThat(metrics.features()).isEqualTo(feature == null ? Set.of() : Set.of(feature));
        EngineHits.Reading hits = metrics.hits().get(0);
        assertThat(hits.cachedTokens()).isBetween(1L, hits.promptTokens());
    }

    @ParameterizedTest
    @CsvSource({
        "0.18.1, true",
        "v0.20.2rc1, true",
        "0.21.0, false",
        "0.32.0+cpu, false",
        "1.0.0, false",
        "0.0.0.dev0, false",
        "'', false"
    })
    void onlyVllmBeforeItsHybridEventsIsOld(String version, boolean old) {
        assertThat(Engines.VLLM.oldVersions().get(0).include(version)).isEqualTo(old);
    }
}
