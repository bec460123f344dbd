package io.warmpath.e2e.faults;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** What Warmpath does where it cannot be sure: of a name, a worker's models, an adapter or a salt. */
class PartialKnowledgeIT {
    @Test
    void aListedNameWithoutAnAddressJoinsWhenItHasOne() throws Exception {
        Path hosts = Jar.scratchFile(".hosts");
        try (ScriptedWorkers up = new ScriptedWorkers(1);
                ScriptedWorkers late = new ScriptedWorkers(1);
                Deployment deployment = new Deployment.Setup(
                                "workers:\n" + up.entries() + late.entries().replace("127.0.0.1", "engine-1.invalid"))
                        .jvm("-Xmx1g", "-Djdk.net.hosts.file=" + hosts)
                        .start()) {
            deployment.awaitUsable(up.names());
            assertThat(deployment.server().log()).contains("'engine-1.invalid' has no address");

            Files.writeString(hosts, "127.0.0.1 engine-1.invalid\n");
            deployment.awaitUsable(late.names());
        }
    }

    @Test
    void aModelThatNoWorkerListsGoesToThoseThatMayServeIt() throws Exception {
        try (ScriptedWorkers plain = new ScriptedWorkers("plain", 1);
                ScriptedWorkers withLora = new ScriptedWorkers("base", 1);
                ScriptedWorkers mute = new ScriptedWorkers("unheard", 1)) {
            withLora.loadAdapter(withLora.names().get(0), "listed");
            mute.setCondition(ScriptedWorkers.Condition.NO_MODEL_LIST);
            try (Deployment deployment =
                    new Deployment("workers:\n" + plain.entries() + withLora.entries() + mute.entries())) {
                Client client = deployment.client(BodyMode.BUFFERED);
                for (int i = 0; i < 6; i++) {
                    assertThat(client.chat(new Conversation("unheard").body())
                                    .ok()
                                    .worker())
                            .isIn(mute.names());
                }
                eventually(() -> assertThat(deployment.server().log())
                        .containsOnlyOnce(mute.names().get(0) + " fails at /v1/models")
                        .contains("the configuration does not say which"));

                mute.setCondition(ScriptedWorkers.Condition.WELL);
                eventually(() -> assertThat(
                                client.chat(new Conversation("on-disk").body()).decision("reason"))
                        .isEqualTo("unlisted_model"));
                for (int i = 0; i < 6; i++) {
                    assertThat(client.chat(new Conversation("on-disk").body())
                                    .ok()
                                    .worker())
                            .isIn(withLora.names());
                }
            }
        }
    }

    @Test
    void aRequiredSaltRefusesWhatCannotTakeOneAndFailsClosed() throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(1);
                Deployment deployment = new Deployment.Setup(
                                "tenants: {salt: required}\nworkers:\n" + workers.entries())
                        .variable("WARMPATH_SECRET", "a secret that is long enough")
                        .start()) {
            for (BodyMode mode : BodyMode.values()) {
                Client client = deployment.client(mode);
                client.chat(new Conversation().body()).ok();
                assertThat(workers.next().body()).asString(UTF_8).contains("cache_salt");
                for (Reply refused : List.of(
                        client.chat("{not JSON"),
                        client.post(Client.UNKNOWN_API, "{}"),
                        client.chat("compressed bytes", "content-encoding", "br"))) {
                    assertThat(refused.status()).isEqualTo(400);
                    assertThat(refused.json().at("/error/code").asText()).isEqualTo("cache_salt_required");
                }
            }
            deployment.assertLeftClean();

            deployment.server().close();
            for (BodyMode mode : BodyMode.values()) {
                assertThat(deployment
                                .client(mode)
                                .chat(new Conversation().body())
                                .status())
                        .isEqualTo(500);
            }
            assertThat(workers.calls()).hasSize(2);
        }
    }

    @Test
    void anUnsupportedBodyModeIsNamed() throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(1);
                Deployment deployment = new Deployment("workers:\n" + workers.entries())) {
            Client client = deployment
                    .envoy(bootstrap -> bootstrap.replace("request_body_mode: BUFFERED", "request_body_mode: STREAMED"))
                    .client();
            for (int i = 0; i < 2; i++) {
                assertThat(client.chat(new Conversation().body()).ok().decision("reason"))
                        .isEqualTo("unsupported_body_mode");
            }
            assertThat(deployment.server().log()).containsOnlyOnce("request_body_mode is STREAMED");
        }
    }

    @Test
    void envoyRefusesNewRequestsOnceTheBodiesThatItHoldsFillItsMemory() throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(1);
                Deployment deployment = new Deployment("workers:\n" + workers.entries())) {
            Envoy envoy = deployment.envoy(UnaryOperator.identity(), "--envoy-memory-mib=128");
            workers.answerWith(Call::discardBody);
            for (int i = 0; i < 8 && envoy.client().get("/docs").status() == 404; i++) {
                CompletableFuture<Reply> held = envoy.client().postAsync(Client.UNKNOWN_API, "x".repeat(16 << 20));
                int before = i;
                eventually(() -> assertThat(held.isDone() || workers.calls().size() > before)
                        .isTrue());
            }
            eventually(() -> assertThat(envoy.client().get("/docs").status()).isEqualTo(503));

            workers.reset();
            eventually(() -> envoy.client().chat(new Conversation().body()).ok());
        }
    }
}
