package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpServer;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Metrics;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.simulation.engine.EngineSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What an operator sees of decisions: in Envoy, in the log, in traces, through {@code explain}, and in shadow mode. */
class ObserveIT {
    private static final String TRACE = "0af7651916cd43dd8448eb211c80319c";
    private static final String PARENT = "b7ad6b7169203331";

    private static final BlockingQueue<byte[]> EXPORTS = new LinkedBlockingQueue<>();
    private static HttpServer collector;
    private static ScriptedWorkers workers;
    private static Deployment deployment;
    private static Path accessLog;
    private static Envoy envoy;

    @BeforeAll
    static void start() throws Exception {
        collector = HttpServer.create(Loopback.free(), 0);
        collector.createContext("/v1/traces", exchange -> {
            EXPORTS.add(exchange.getRequestBody().readAllBytes());
            exchange.sendResponseHeaders(200, -1);
        });
        collector.start();
        workers = new ScriptedWorkers(3);
        deployment = new Deployment.Setup("workers:\n" + workers.entries()
                        + "observe: {log_format: json, log_decisions: true, otlp_endpoint: 'http://"
                        + Loopback.name(collector.getAddress()) + "'}\n")
                .variable("WARMPATH_STATUS_TOKEN", "the-token")
                .start();
        deployment.awaitUsable(workers.names());
        accessLog = Jar.scratchFile(".log");
        envoy = deployment.envoy(yaml -> yaml, "--envoy-version=" + Envoy.version(), "--access-log=" + accessLog);
    }

    @AfterAll
    static void stop() {
        deployment.close();
        workers.close();
        collector.stop(0);
    }

    @Test
    void envoysStatsEqualOursAndRequestsThatBypassUsAreNoError() throws Exception {
        assumeTrue(Envoy.version().minor() >= 37, "this Envoy has no custom stats");
        Conversation chat = new Conversation(Workers.MODEL, "Answer briefly.", 120_000);
        for (int turn = 0; turn < 3; turn++) {
            envoy.client().chat(chat.nextTurn().body()).ok();
        }
        assertThat(envoy.client().chat(new Conversation("unknown").body()).status())
                .isEqualTo(404);
        envoy.client().chat("not JSON").ok();
        envoy.client().get("/health").ok();
        envoy.client().get("/v1/models").ok();
        envoy.client().get("/closed");

        Metrics ours = deployment.metrics();
        assertThat(ours.sum("warmpath_cached_tokens_total")).isGreaterThan(200_000);
        eventually(() -> {
            Metrics theirs = envoy.prometheus();
            for (String name : List.of("prompt_tokens", "cached_tokens")) {
                assertThat(theirs.sum("envoy_warmpath_" + name, "model", "chat"))
                        .isEqualTo(ours.sum("warmpath_" + name + "_total"));
            }
            for (String reason : List.of("prefix", "load", "unknown_model", "malformed_json")) {
                assertThat(theirs.sum("envoy_warmpath_requests", "reason", reason))
                        .isPositive()
                        .isEqualTo(ours.requests(reason));
            }
            for (String histogram : List.of("routing_us", "queue_ms")) {
                assertThat(theirs.sum("envoy_warmpath_" + histogram + "_count"))
                        .isEqualTo(ours.sum("warmpath_requests_total"));
            }
        });
        assertThat(envoy.log()).doesNotContain("[error]", "[warning]");
    }

    @Test
    void oneRequestCanBeFollowedThroughLogsTraceAndExplain() throws Exception {
        Conversation chat = new Conversation(Workers.MODEL, "A confidential instruction.", 300);
        envoy.client().chat(chat.body()).ok();
        Reply reply = envoy.client()
                .chat(
                        chat.nextTurn().body(),
                        "x-request-id",
                        "a \"quoted\" id",
                        "traceparent",
                        "00-" + TRACE + "-" + PARENT + "-01")
                .ok();

        eventually(() -> assertThat(lines(deployment.server().log())).anySatisfy(line -> {
            assertThat(line.path("request_id").asText()).isEqualTo("a \"quoted\" id");
            assertThat(line.path("trace_id").asText()).isEqualTo(TRACE);
            assertThat(line.path("cached_tokens").asInt()).isEqualTo(reply.predictedCachedTokens());
        }));
        assertThat(deployment.server().log()).doesNotContain("confidential");
        eventually(() -> assertThat(lines(Files.readString(accessLog))).anySatisfy(line -> {
            assertThat(line.path("request_id").asText()).isEqualTo("a \"quoted\" id");
            assertThat(List.of(
                            line.path("upstream").asText(),
                            line.at("/warmpath/worker").asText()))
                    .containsOnly(reply.worker());
        }));
        assertThat(EXPORTS.take())
                .containsSequence(HexFormat.of().parseHex(TRACE))
                .containsSequence(HexFormat.of().parseHex(PARENT))
                .containsSequence(reply.worker().getBytes(UTF_8));
        assertThat(explain("--id=" + TRACE).out()).contains("reason prefix", "* " + reply.worker());

        long requests = deployment.metrics().sum("warmpath_requests_total");
        Path next = Files.writeString(Jar.scratchFile(".json"), chat.nextTurn().body());
        assertThat(explain(next.toString()).out())
                .contains("reason prefix", "* " + reply.worker())
                .contains(workers.names());
        assertThat(deployment.metrics().sum("warmpath_requests_total")).isEqualTo(requests);
        deployment.server().awaitIdle();
    }

    private static List<JsonNode> lines(String log) throws IOException {
        return new ObjectMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(log)
                .readAll();
    }

    private static Jar.Result explain(String argument) throws Exception {
        return Jar.run(
                "explain",
                "--server=http://" + Loopback.name(deployment.server().ports().metrics()),
                argument);
    }

    @Test
    void underAnotherNameThePagesNeedTheToken() throws Exception {
        Client status = deployment.server().status();

        assertThat(status.get("/", "host", "warmpath.example").status()).isEqualTo(401);
        assertThat(status.post(
                                "/explain",
                                new Conversation().body(),
                                "host",
                                "warmpath.example",
                                "authorization",
                                "Bearer guess")
                        .status())
                .isEqualTo(401);
        status.get("/", "host", "warmpath.example", "authorization", "Bearer the-token")
                .ok();
        status.get("/metrics", "host", "warmpath.example").ok();
    }

    @Test
    void shadowModeSteersNothingAndReportsBothChoosersHits() throws Exception {
        try (SimulatedWorkers engines = new SimulatedWorkers(Workers.MODEL, 4, null);
                Deployment shadow = new Deployment.Setup("workers:\n" + engines.entriesWithoutEvents())
                        .routing("shadow: true")
                        .start()) {
            shadow.awaitUsable(engines.names());
            Client client = shadow.client(BodyMode.BUFFERED);
            long hits = 0;
            for (int i = 0; i < 5; i++) {
                Conversation chat = new Conversation();
                Set<String> servers = new HashSet<>();
                for (int turn = 0; turn < 3; turn++) {
                    Reply reply = client.chat(chat.nextTurn().body()).ok();
                    servers.add(reply.worker());
                    hits += reply.engineCachedTokens();
                }
                assertThat(servers).as("workers, taking turns").hasSize(3);
            }
            assertThat(client.chat(new Conversation("unknown").body()).worker())
                    .as("who refuses")
                    .isIn(engines.names());

            Metrics metrics = shadow.metrics();
            assertThat(metrics.sum("warmpath_shadow_cached_tokens_total", "chooser", "gateway"))
                    .isEqualTo(hits);
            assertThat(metrics.sum("warmpath_shadow_cached_tokens_total", "chooser", "warmpath"))
                    .isGreaterThan(metrics.sum("warmpath_shadow_prompt_tokens_total") / 2)
                    .isGreaterThan(hits + 3000);
            assertThat(metrics.sum("warmpath_worker_set_aside")).isZero();
            shadow.assertLeftClean();
        }
    }

    @ParameterizedTest
    @EnumSource(BodyMode.class)
    void watchedResponsesAreMeasuredHereAndInEnvoy(BodyMode mode) throws Exception {
        try (SimulatedWorkers engines = new SimulatedWorkers(Workers.MODEL, 1, null, EngineSpec.DEFAULT);
                Deployment measured = new Deployment("workers:\n" + engines.entries(""))) {
            measured.awaitUsable(engines.names());
            Envoy gateway = measured.envoy(yaml -> yaml, "--envoy-version=" + Envoy.version(), "--body-mode=" + mode);
            ObjectNode body = new Conversation().request().put("stream", true).put("max_tokens", 20);
            body.putObject("stream_options").put("include_usage", true);
            eventually(() -> {
                gateway.client().chat(body.toString()).ok();
                assertThat(measured.metrics().sumOrZero("warmpath_sampled_cached_tokens_total", "model", "chat"))
                        .isPositive();
            });
            measured.server().awaitIdle();

            Metrics ours = measured.metrics();
            long answered = ours.sum("warmpath_responses_total", "model", "chat", "outcome", "answered");
            assertThat(answered)
                    .isEqualTo(ours.sum("warmpath_requests_total"))
                    .isEqualTo(ours.sum("warmpath_worker_responses_total"));
            // No step of this engine takes less than 6 ms.
            assertThat(ours.values("warmpath_worker_sampled_per_token_seconds_sum")
                            .get(0))
                    .isGreaterThan(0.003);
            assertThat(ours.sum("warmpath_worker_prefill_tokens_per_second")).isPositive();
            eventually(() -> assertThat(measured.metrics().sumOrZero("warmpath_worker_cached_tokens_total"))
                    .isEqualTo(engines.all().get(0).stats().cachedTokens()));
            assumeTrue(Envoy.version().minor() >= 37, "this Envoy has no custom stats");
            eventually(() -> {
                Metrics theirs = gateway.prometheus();
                assertThat(theirs.sum("envoy_warmpath_responses", "model", "chat", "status", "200"))
                        .isEqualTo(answered);
                assertThat(theirs.sum("envoy_warmpath_sampled_first_token_ms_count"))
                        .isPositive()
                        .isEqualTo(ours.sum("warmpath_sampled_first_token_seconds_count"));
                assertThat(theirs.sum("envoy_warmpath_sampled_per_token_us_count"))
                        .isEqualTo(ours.sum("warmpath_sampled_per_token_seconds_count"));
                assertThat(theirs.sum("envoy_warmpath_sampled_cached_tokens"))
                        .isEqualTo(ours.sum("warmpath_sampled_cached_tokens_total"));
            });
            assertThat(gateway.log()).doesNotContain("[error]", "[warning]");
        }
    }
}
