package io.warmpath.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Gateways;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Which workers a request may reach: pools, subsets, ranks and roles. */
class PoolsIT {
    private static final String SUBSET_FROM_HEADER = """
            name: envoy.filters.http.header_to_metadata
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
              request_rules:
              - {header: subset, on_header_present: {metadata_namespace: envoy.lb.subset_hint, key: x-gateway-destination-endpoint-subset}}
              """;

    private static ScriptedWorkers stable;
    private static ScriptedWorkers canary;
    private static ScriptedWorkers own;
    private static ScriptedWorkers ranked;
    private static ScriptedWorkers decoders;
    private static ScriptedWorkers prefillers;
    private static Deployment deployment;
    private static Client weighted;
    private static Client hinted;

    @BeforeAll
    static void start() throws Exception {
        stable = new ScriptedWorkers(3);
        canary = new ScriptedWorkers(3);
        own = new ScriptedWorkers(3);
        ranked = new ScriptedWorkers(1).withRanks(4);
        decoders = new ScriptedWorkers(3);
        prefillers = new ScriptedWorkers(3);
        deployment = new Deployment("workers:\n" + stable.entries() + "pools:\n"
                + pool("canary", "weight: 10", canary.entries())
                + pool("own", "host: own.example", own.entries())
                + pool("ranked", "host: ranked.example", ranked.entries())
                + pool(
                        "split",
                        "host: split.example",
                        decoders.entries() + prefillers.entries().replace("}\n", ", role: prefill}\n")));
        deployment.awaitUsable(Stream.of(stable, canary, own, decoders, prefillers)
                .flatMap(group -> group.names().stream())
                .toList());
        weighted = deployment.client(BodyMode.BUFFERED);
        hinted = deployment
                .envoy(yaml -> Gateways.withFirstFilter(yaml, SUBSET_FROM_HEADER), "--envoy-version=" + Envoy.version())
                .client();
    }

    private static String pool(String name, String key, String entries) {
        return "  " + name + ":\n    " + key + "\n    workers:\n" + entries.indent(4);
    }

    @AfterEach
    void leaveClean() throws Exception {
        deployment.assertLeftClean();
    }

    @AfterAll
    static void stop() {
        deployment.close();
        Stream.of(stable, canary, own, ranked, decoders, prefillers).forEach(ScriptedWorkers::close);
    }

    @Test
    void weightedPoolsOfOneModelEachKeepTheirAffinity() throws Exception {
        List<String> bodies =
                Stream.generate(() -> new Conversation().body()).limit(4).toList();
        Map<String, Set<String>> servers = new HashMap<>();
        long before = deployment.metrics().sumOrZero("warmpath_pool_requests_total", "pool", "canary");
        int toCanary = 0;
        for (int i = 0; i < 400; i++) {
            Reply reply = weighted.chat(bodies.get(i % 4)).ok();
            assertThat(reply.worker()).isEqualTo(reply.decision("worker"));
            boolean isCanary = canary.names().contains(reply.worker());
            toCanary += isCanary ? 1 : 0;
            servers.computeIfAbsent(i % 4 + " " + isCanary, unused -> new HashSet<>())
                    .add(reply.worker());
        }
        assertThat(toCanary).isBetween(12, 80);
        assertThat(servers.values()).allSatisfy(workers -> assertThat(workers).hasSize(1));
        assertThat(deployment.metrics().sum("warmpath_pool_requests_total", "pool", "canary"))
                .isEqualTo(before + toCanary);
    }

    @Test
    void aClientCannotLeaveOrEnterAPool() throws Exception {
        Reply reply = weighted.chat(new Conversation().body(), "host", "own.example", "x-warmpath-pool", "canary")
                .ok();
        assertThat(reply.worker()).isIn(own.names()).isEqualTo(reply.decision("worker"));
        assertThat(weighted.chat(new Conversation().body(), "x-warmpath-pool", "own")
                        .ok()
                        .decision("worker"))
                .isNotIn(own.names());
    }

    @Test
    void aRouteThatNamesAnUnknownPoolIsLeftToTheGateway() throws Exception {
        Client client = deployment
                .envoy(yaml -> yaml.replace("{pool: 'own'}", "{pool: 'onw'}"))
                .client();
        Reply reply =
                client.chat(new Conversation().body(), "host", "own.example").ok();
        assertThat(reply.decision("reason")).isEqualTo("unknown_pool");
        assertThat(reply.worker()).isIn(own.names());
    }

    @Test
    void aSubsetHintOutweighsTheCache() throws Exception {
        String body = new Conversation().body();
        for (String worker : own.names()) {
            assertThat(hinted.chat(body, "host", "own.example", "subset", worker + ", 10.9.9.9:1")
                            .ok()
                            .worker())
                    .isEqualTo(worker);
        }
        assertThat(hinted.chat(
                                body,
                                "host",
                                "own.example",
                                "subset",
                                stable.names().get(0))
                        .status())
                .isEqualTo(503);
    }

    @Test
    void aPromptReturnsToItsRank() throws Exception {
        deployment.awaitUsable(IntStream.range(0, 4)
                .mapToObj(rank -> ranked.names().get(0) + "@" + rank)
                .toList());
        Set<String> ranks = new HashSet<>();
        for (int i = 0; i < 16; i++) {
            String body = new Conversation().body();
            weighted.chat(body, "host", "ranked.example").ok();
            weighted.chat(body, "host", "ranked.example", "x-data-parallel-rank", "9")
                    .ok();
            String rank = ranked.next().header("x-data-parallel-rank");
            assertThat(ranked.next().header("x-data-parallel-rank"))
                    .isEqualTo(rank)
                    .isIn("0", "1", "2", "3");
            ranks.add(rank);
        }
        assertThat(ranks).hasSizeGreaterThan(1);
    }

    @Test
    void aLongColdPromptNamesAPrefillerAndItsNextTurnDoesNot() throws Exception {
        Conversation chat = new Conversation(Workers.MODEL, "Answer briefly.", 2000);
        String decoder =
                weighted.chat(chat.body(), "host", "split.example").ok().worker();
        assertThat(decoders.next().header("x-prefiller-host-port")).isIn(prefillers.names());

        assertThat(weighted.chat(chat.nextTurn().body(), "host", "split.example")
                        .ok()
                        .worker())
                .isEqualTo(decoder);
        assertThat(decoders.next().header("x-prefiller-host-port")).isNull();
        assertThat(prefillers.calls()).isEmpty();
    }
}
