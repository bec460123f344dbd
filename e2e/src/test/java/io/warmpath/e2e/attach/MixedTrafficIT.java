package io.warmpath.e2e.attach;

import static io.warmpath.e2e.harness.Client.CHAT;
import static io.warmpath.e2e.harness.Steering.assertSteers;
import static io.warmpath.e2e.harness.Workers.MODEL;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.EchoWorker;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.gateway.BodyMode;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What else users send through the route of their models. */
@ExtendWith(Shared.class)
class MixedTrafficIT {
    @ParameterizedTest
    @EnumSource(BodyMode.class)
    void aWebSocketIsPlacedByItsModelAlsoWithoutWarmpath(BodyMode mode) throws Exception {
        try (EchoWorker chat = new EchoWorker(MODEL);
                EchoWorker speech = new EchoWorker("speech")) {
            String settings =
                    "workers: [{address: '%s', kv_events: none, models: [chat]}, {address: '%s', kv_events: none, models: [speech]}]\n"
                            .formatted(chat.name(), speech.name());
            try (Deployment deployment = new Deployment(settings)) {
                deployment.awaitHealthy(true, List.of(chat.name(), speech.name()));
                Client client = deployment.client(mode);
                for (boolean isUp : List.of(true, false)) {
                    for (int i = 0; i < 4; i++) {
                        assertThat(EchoWorker.echoOverWebSocket(client, "/v1/realtime?intent=x&model=speech", "any"))
                                .isEqualTo(speech.name());
                    }
                    if (isUp) {
                        assertThat(deployment.metrics().requests("no_body")).isEqualTo(4);
                        deployment.assertLeftClean();
                        deployment.server().close();
                        deployment.envoy(mode).awaitProcessor(false);
                    }
                }
            }
        }
    }

    @Test
    void aPrefixKeepsSaltsAndStoredResponses(UsersGateway gateway) throws Exception {
        String settings = EchoWorker.settings(gateway.workers) + "tenants: {trust_headers: [tenant], salt: true}\n";
        try (Deployment salting = new Deployment.Setup(settings)
                        .variable("WARMPATH_SECRET", "a secret of more than thirty-two characters")
                        .start();
                Envoy envoy = UsersGateway.run(gateway.attach(gateway.shape("prefixed.yaml"), salting))) {
            salting.awaitUsable(EchoWorker.names(gateway.workers));
            Client client = envoy.client();
            for (String path : List.of("/team" + CHAT, "/ask")) {
                assertThat(client.post(path, new Conversation().body(), "x-gateway-inference-fairness-id", "a")
                                .ok()
                                .json()
                                .path("body")
                                .asText())
                        .contains("cache_salt");
            }
            for (int i = 0; i < 6; i++) {
                Reply created = client.post(
                                "/team/v1/responses",
                                "{\"model\":\"chat\",\"input\":\"" + Conversation.freshWords(50) + "\"}",
                                "x-gateway-inference-fairness-id",
                                "a")
                        .ok();
                Reply fetched = client.get(
                                "/team/v1/responses/"
                                        + created.json().path("id").asText(),
                                "x-gateway-inference-fairness-id",
                                "a")
                        .ok();
                assertThat(fetched.decision("reason")).isEqualTo("stored_response");
                assertThat(fetched.worker()).isEqualTo(created.worker());
            }
        }
    }

    @Test
    void theGeneratedBootstrapCanCloseUnguardedPaths(UsersGateway gateway) throws Exception {
        Client open = gateway.warmpath.envoy(yaml -> yaml).client();
        Client closed =
                gateway.warmpath.envoy(yaml -> yaml, "--close-unguarded-paths").client();
        for (String path : List.of("/invocations", "/tokenize", "/pooling", "/score")) {
            open.post(path, "{}").ok();
            assertThat(closed.post(path, "{}").status()).as(path).isEqualTo(404);
        }
        assertSteers(closed, CHAT, MODEL);
    }

    @Test
    void aBodyWithoutTheWorkersKeyIsNotSentOnWithOurs() throws Exception {
        try (EchoWorker worker = new EchoWorker(MODEL);
                Deployment deployment = new Deployment.Setup(
                                "workers: [{address: '" + worker.name() + "', kv_events: none, tokenizer: worker}]\n")
                        .variable("WARMPATH_WORKER_API_KEY", "the-key")
                        .start()) {
            deployment.awaitUsable(List.of(worker.name()));
            Client client = deployment.client(BodyMode.BUFFERED);
            assertThat(client.chat(
                                    new Conversation(MODEL, "From a stranger.", 50).body(),
                                    "authorization",
                                    "Bearer another")
                            .decision("reason"))
                    .isEqualTo("unauthenticated");
            client.chat(new Conversation(MODEL, "From a customer.", 50).body(), "authorization", "Bearer the-key")
                    .ok();
            assertThat(worker.directBodies().toString())
                    .contains("From a customer.")
                    .doesNotContain("From a stranger.");
        }
    }
}
