package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.ServerInfo;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonReader;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ConfigReader;
import io.warmpath.server.config.WorkerConfig;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Each rank is written as its pin, its event port and its replay port, with a dash for none. */
class RankLayoutTest {
    private static final String SOURCES = """
            {"2": {"endpoint": "tcp://*:7002", "replay_endpoint": "tcp://*:7102"}, "3": {"endpoint": "tcp://10.0.0.1:41000", "replay_endpoint": null}}""";

    private static List<String> layOut(String settings, EngineAdapter engine, ServerInfo info, Integer... inMetrics) {
        WorkerConfig server = ConfigReader.read("workers: ['10.0.0.1:8000']\n" + settings, "warmpath.yaml")
                .workers()
                .get(0);
        return RankLayout.of(server, engine, info, Set.of(inMetrics)).stream()
                .map(rank -> (rank.pin().isEmpty() ? "-" : "" + rank.pin().getAsInt()) + " "
                        + (rank.events() == null
                                ? "- -"
                                : port(rank.events().endpoint()) + " "
                                        + port(rank.events().replay())))
                .toList();
    }

    private static String port(InetSocketAddress address) {
        return address == null ? "-" : Addresses.text(address).replace("10.0.0.1:", "");
    }

    private static JsonObject page(String json) throws JsonException {
        return (JsonObject) JsonReader.read(json, new JsonReader.Allowance());
    }

    private static ServerInfo vllm(String sources) throws JsonException {
        return Engines.VLLM.describe(List.of(page("{}"), page(sources)));
    }

    @Test
    void aLaterVllmNodeIsPinnedByPositionAndPublishesByGlobalRank() {
        assertThat(layOut("", Engines.VLLM, ServerInfo.NONE, 2, 3)).containsExactly("0 5559 -", "1 5560 -");
        assertThat(layOut("", Engines.VLLM, ServerInfo.NONE, 3)).containsExactly("- 5560 -");
        assertThat(layOut("", Engines.SGLANG, ServerInfo.NONE, 2, 3)).containsExactly("2 5559 -", "3 5560 -");
    }

    @Test
    void theEnginesPortsAreUsedUnlessTheUserGaveSome() throws JsonException {
        assertThat(layOut("", Engines.VLLM, vllm(SOURCES), 2, 3)).containsExactly("0 7002 7102", "1 41000 -");
        assertThat(layOut("", Engines.VLLM, vllm(SOURCES))).containsExactly("0 7002 7102", "1 41000 -");
        assertThat(layOut("kv_events: {port: 7000}", Engines.VLLM, vllm(SOURCES), 2, 3))
                .containsExactly("0 7002 7102", "1 7003 -");
        assertThat(layOut("kv_events: {replay_port: 0}", Engines.VLLM, vllm(SOURCES), 2))
                .containsExactly("- 7002 -");
        assertThat(layOut("kv_events: {port: 5557}", Engines.VLLM, vllm(SOURCES), 2))
                .containsExactly("- 5557 -");
        assertThat(layOut("kv_events: {port: 0}", Engines.VLLM, vllm(SOURCES), 2))
                .containsExactly("- - -");
    }

    @Test
    void anEngineThatDialsOutIsNotFollowedToAnotherHost() throws JsonException {
        assertThat(layOut("", Engines.VLLM, vllm("{\"0\": {\"endpoint\": \"tcp://indexer.test:9000\"}}"), 0))
                .containsExactly("- 5557 -");
    }

    @Test
    void sglangsRanksOnOtherNodesGetRequestsWithoutEvents() throws JsonException {
        ServerInfo info = Engines.SGLANG.describe(List.of(page("""
                {"dp_size": 4, "nnodes": 2, "kv_events": {"endpoint_host": "0.0.0.0", "endpoint_port_base": 6000, "replay_endpoint_port_base": 6100}}""")));
        assertThat(layOut("", Engines.SGLANG, info, 0, 1))
                .containsExactly("0 6000 6100", "1 6001 6101", "2 - -", "3 - -");
    }

    @Test
    void anUnknownEngineHasEventsOnlyIfTheUserSaysSo() {
        assertThat(layOut("", Engines.OTHER, ServerInfo.NONE)).containsExactly("- - -");
        assertThat(layOut("kv_events: {port: 5557}", Engines.OTHER, ServerInfo.NONE))
                .containsExactly("- 5557 -");
    }

    @Test
    void vllmsBlocksAreThoseOfAllItsRanks() {
        String rank = "vllm:cache_config_info{engine=\"%d\",block_size=\"16\",num_gpu_blocks=\"200\"} 1\n";
        assertThat(EngineMetrics.parse((rank.formatted(0) + rank.formatted(1)).getBytes(UTF_8))
                        .ranks()
                        .values())
                .map(EngineMetrics.Rank::capacityTokens)
                .containsExactly(1600L, 1600L);
    }
}
