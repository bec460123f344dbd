package io.warmpath.e2e.faults;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Two declared models in the default pool, and a third that is split between two pools of its own. */
@ParameterizedClass
@EnumSource(BodyMode.class)
class SeveralModelsIT {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String FORM = "multipart/form-data; boundary=cut";

    private static ScriptedWorkers chat;
    private static ScriptedWorkers speech;
    private static ScriptedWorkers stable;
    private static ScriptedWorkers canary;
    private static Deployment deployment;

    @Parameter
    BodyMode mode;

    private Client client;

    private static List<ScriptedWorkers> all() {
        return List.of(chat, speech, stable, canary);
    }

    private static Deployment deploy() throws Exception {
        Deployment started = new Deployment("""
                workers:
                %s%s
                pools:
                  stable:
                    models: {coder: 3}
                    workers:
                %s
                  canary:
                    models: {coder: 1}
                    workers:
                %s
                models:
                  coder: {aliases: ['claude-*', gpt-5]}
                  speech: {aliases: [whisper-1]}
                limits: {held_mib: 64}
                """.formatted(
                        chat.declaredEntries(),
                        speech.declaredEntries(),
                        stable.entries().indent(4),
                        canary.entries().indent(4)));
        started.awaitUsable(
                all().stream().flatMap(workers -> workers.names().stream()).toList());
        return started;
    }

    @BeforeAll
    static void start() throws Exception {
        chat = new ScriptedWorkers("chat", 2);
        speech = new ScriptedWorkers("speech", 1);
        stable = new ScriptedWorkers("coder", 1);
        canary = new ScriptedWorkers("coder", 1);
        deployment = deploy();
    }

    @BeforeEach
    void connect() throws Exception {
        client = deployment.client(mode);
    }

    @AfterEach
    void leaveClean() throws Exception {
        all().forEach(ScriptedWorkers::reset);
        deployment.assertLeftClean();
    }

    @AfterAll
    static void stop() {
        deployment.close();
        all().forEach(ScriptedWorkers::close);
    }

    private static String form(String model) {
        return "--cut\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n" + "sound ".repeat(20_000)
                + "\r\n--cut\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\n" + model + "\r\n--cut--\r\n";
    }

    @Test
    void aFormOrACompressedBodyReachesItsModel() throws Exception {
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(zipped)) {
            out.write(new Conversation("speech").body().getBytes(UTF_8));
        }
        for (int i = 0; i < 4; i++) {
            client.post("/v1/audio/transcriptions", form(i % 2 == 0 ? "speech" : "whisper-1"), "content-type", FORM)
                    .ok();
            assertThat(speech.calls()).hasSize(2 * i + 1);
            speech.next().assertBodyIs(form("speech").getBytes(UTF_8));

            assertThat(client.post(Client.CHAT, zipped.toByteArray(), "content-encoding", "gzip")
                            .ok()
                            .worker())
                    .isIn(speech.names());
            speech.next().assertBodyIs(zipped.toByteArray());
        }
    }

    @Test
    void bodiesThatThereIsNoRoomToTokenizeStillReachTheirModel() throws Exception {
        String image = "{\"image\":\"" + "A".repeat(12 << 20) + "\",\"model\":\"speech\"}";
        speech.answerWith(call -> call.discardBody().reply(200, "{}"));
        for (CompletableFuture<Reply> reply : Stream.generate(() -> client.postAsync(Client.CHAT, image))
                .limit(2)
                .toList()) {
            assertThat(reply.join().ok().worker()).isIn(speech.names());
            assertThat(reply.join().decision("reason")).isEqualTo("over_budget");
        }
    }

    @Test
    void anAliasIsRewrittenAndItsModelIsSplitBetweenItsPools() throws Exception {
        for (int i = 0; i < 80; i++) {
            Reply reply = client.chat(new Conversation(i % 2 == 0 ? "claude-sonnet-4-5" : "gpt-5").body())
                    .ok();
            assertThat(reply.worker()).isEqualTo(reply.decision("worker"));
        }
        assertThat(canary.calls()).hasSizeBetween(1, 45);
        assertThat(stable.calls()).hasSize(80 - canary.calls().size());
        assertThat(JSON.readTree(canary.next().body()).get("model").asText()).isEqualTo("coder");
    }

    @Test
    void theListOfModelsAgreesWithAliasesAndPools() throws Exception {
        assertThat(client.get("/v1/models").ok().json().findValuesAsText("id"))
                .containsExactly("chat", "coder", "gpt-5", "speech", "whisper-1");
        for (String name : List.of("speech", "coder", "claude-opus")) {
            assertThat(client.get("/v1/models/" + name).ok().json().get("id").asText())
                    .isEqualTo(name);
        }
        eventually(() -> assertThat(client.get("/v1/models/misspelt").status()).isEqualTo(404));
    }

    @Test
    void aBrowserCanReadOurOwnAnswers() throws Exception {
        String[] origin = {"origin", "http://ui.test"};
        Reply unknown = client.chat(new Conversation("misspelt").body(), origin);
        assertThat(unknown.status()).isEqualTo(404);
        assertThat(unknown.json().at("/error/message").asText()).contains("misspelt");
        assertThat(List.of(unknown, client.get("/v1/models", origin), client.get("/docs", origin)))
                .extracting(reply -> reply.header("access-control-allow-origin"))
                .containsOnly("*");
    }

    @Test
    void anOfferedUpgradeAndHttp10AreServed() throws Exception {
        for (String offer : List.of("TLS/1.2", "h2c", "HTTP/3.0")) {
            assertThat(client.connect()
                            .write("GET /v1/models HTTP/1.1\r\nhost: test\r\nconnection: Upgrade\r\nupgrade: " + offer
                                    + "\r\n\r\n")
                            .status())
                    .isEqualTo(200);
        }
        assertThat(client.connect().write("GET /v1/models HTTP/1.0\r\n\r\n").status())
                .isEqualTo(200);
    }

    @Test
    void withWarmpathDownEnvoyKeepsEachRequestWithItsModel() throws Exception {
        try (Deployment dying = deploy()) {
            Envoy envoy = dying.envoy(mode);
            dying.server().close();
            envoy.awaitProcessor(false);
            for (int i = 0; i < 6; i++) {
                String late = "{\"padding\":\"" + "x".repeat(i * 200_000) + "\",\"model\":\"speech\"}";
                assertThat(envoy.client()
                                .chat(late, "content-type", "application/json; charset=utf-8")
                                .ok()
                                .worker())
                        .isIn(speech.names());
                assertThat(envoy.client()
                                .chat(new Conversation("chat").body())
                                .ok()
                                .worker())
                        .isIn(chat.names());
                assertThat(envoy.client()
                                .chat(new Conversation(i % 2 == 0 ? "coder" : "claude-haiku").body())
                                .ok()
                                .worker())
                        .isIn(stable.names().get(0), canary.names().get(0));
                assertThat(envoy.client().get("/v1/models/speech").ok().worker())
                        .isIn(speech.names());
            }
        }
    }
}
