package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.gateway.BodyMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Policy classes on one scripted worker, which counts as busy while it has any request. */
@ParameterizedClass
@EnumSource(BodyMode.class)
@ExtendWith(Shared.class)
class QueueIT {
    private static final String CLASS = "x-warmpath-policy-class";
    private static final String CLASSES = """
            default_policy_class: patient
            policy_classes:
              - {name: patient, quantum: 1000, decode_busy_threshold_frac: 0, queue_policy: fcfs}
              - {name: hasty, quantum: 1000, decode_busy_threshold_frac: 0, slo_ttft_ms: 4000, controlled_delay: true}
              - {name: now, quantum: 1000, decode_busy_threshold_frac: 0, request_queue_limit_per_worker: 0}
              - {name: open, quantum: 1000}
            """;

    static final class Stack implements Shared.Fixture {
        final ScriptedWorkers workers = new ScriptedWorkers(1);
        final Deployment deployment = deploy(workers, "", 120);

        Stack() throws Exception {}

        @Override
        public void close() {
            deployment.close();
            workers.close();
        }
    }

    /** Envoy's timer is then 3 s, which "hasty" outlasts. One route has its class and tenant fixed. */
    private static Deployment deploy(ScriptedWorkers workers, String moreKeys, int drainSeconds) throws Exception {
        Path classes = Files.writeString(Jar.scratchFile(".yaml"), CLASSES);
        Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries() + "admission: {policy_classes: '"
                        + classes + "'" + moreKeys + "}\n")
                .deadline(Duration.ofSeconds(1))
                .drainSeconds(drainSeconds)
                .editBootstrap(bootstrap -> bootstrap.replaceFirst(
                        "( +)- name: generation-outside-v1\n",
                        "$0$1  metadata: {filter_metadata: {warmpath: {policy_class: now}}}\n"))
                .start();
        deployment.awaitUsable(workers.names());
        return deployment;
    }

    @Parameter
    BodyMode mode;

    private ScriptedWorkers workers;
    private Deployment deployment;
    private Client client;
    private Call running;

    @BeforeEach
    void occupyTheWorker(Stack stack) throws Exception {
        workers = stack.workers;
        deployment = stack.deployment;
        client = deployment.client(mode);
        workers.hold();
        client.open(Client.CHAT, new Conversation().body());
        running = workers.next();
    }

    @AfterEach
    void leaveClean() throws Exception {
        try {
            deployment.assertLeftClean();
            assertThat(deployment.metrics().values("warmpath_queue_bytes")).containsOnly(0.0);
        } finally {
            workers.reset();
        }
    }

    private void awaitQueued(int count) throws Exception {
        eventually(() ->
                assertThat(deployment.metrics().sum("warmpath_queue_requests")).isEqualTo(count));
    }

    private Reply chat(String... headers) throws Exception {
        return client.chat(new Conversation().body(), headers);
    }

    @Test
    void requestsOutwaitEnvoysTimerAndAreThenServedWholeOrRejected() throws Exception {
        String body = OnScriptedWorkers.chatOfBytes(300_000);
        CompletableFuture<Reply> patient = client.postAsync(Client.CHAT, body);
        awaitQueued(1);

        Reply hasty = chat(CLASS, "hasty");

        assertThat(hasty.status()).isEqualTo(429);
        assertThat(hasty.json().at("/error/code").asText()).isEqualTo("queue_timeout");
        assertThat(workers.calls()).containsExactly(running);
        assertThat(deployment.metrics().bytesHeld()).isEqualTo(mode == BodyMode.DUPLEX ? body.length() : 0);

        running.reply(200, "{}");
        Call call = workers.next();
        call.assertBodyIs(body.getBytes(UTF_8));
        call.reply(200, "{}");
        assertThat(patient.get().ok().decision("policy-class")).isEqualTo("patient");
        assertThat(Integer.parseInt(patient.get().decision("queued-ms"))).isGreaterThan(3000);
    }

    @Test
    void aFullQueueAnswersWithATypedError() throws Exception {
        long before = deployment.metrics().sum("warmpath_queue_rejected_total", "class", "now", "reason", "requests");

        Reply reply = chat("x-dynamo-meta-policy-class", "now");

        assertThat(reply.status()).isEqualTo(429);
        assertThat(reply.header("retry-after")).isEqualTo("1");
        assertThat(reply.header("content-type")).isEqualTo("application/json");
        assertThat(reply.json().path("type").asText()).isEqualTo("error");
        assertThat(reply.json().at("/error/type").asText()).isEqualTo("rate_limit_error");
        assertThat(reply.json().path("details"))
                .hasToString("{\"policy_class\":\"now\",\"limit_kind\":\"requests\",\"current\":0,\"limit\":0}");
        assertThat(deployment.metrics().sum("warmpath_queue_rejected_total", "class", "now", "reason", "requests"))
                .isEqualTo(before + 1);
    }

    @Test
    void aClientThatLeavesIsOutOfTheQueueAtOnce() throws Exception {
        Connection polite = client.open(Client.CHAT, new Conversation().body());
        Connection crashed = client.open(Client.CHAT, OnScriptedWorkers.chatOfBytes(2_000_000));
        awaitQueued(2);

        polite.close();
        crashed.abort();

        awaitQueued(0);
        running.reply(200, "{}");
        deployment.server().awaitIdle();
        assertThat(workers.calls()).containsExactly(running);
    }

    @Test
    void theRouteWinsOverTheClientWhichWinsOverAnObjective() throws Exception {
        workers.answerWith(call -> call.reply(200, "{}"));

        assertThat(client.post("/generate", "{\"text\":\"Hello\"}", CLASS, "open")
                        .decision("policy-class"))
                .isEqualTo("now");
        assertThat(chat(CLASS, "open", "x-llm-d-inference-objective", "now").status())
                .isEqualTo(200);
        assertThat(chat("x-gateway-inference-objective", "now").status()).isEqualTo(429);
        assertThat(chat(CLASS, "unheard-of").json().at("/error/code").asText()).isEqualTo("unknown_policy_class");

        running.reply(200, "{}");
        deployment.server().awaitIdle();
        assertThat(chat("x-llm-d-inference-objective", "unheard-of").ok().decision("policy-class"))
                .isEqualTo("patient");
        assertThat(deployment.metrics().sum("warmpath_queue_misnamed_total", "class", "patient"))
                .isPositive();
    }

    @Test
    void headersGiveTenantsAndPriorities() throws Exception {
        String tenant = "x-llm-d-inference-fairness-id";
        List<List<String>> headers = List.of(
                List.of(tenant, mode + "a"),
                List.of(tenant, mode + "a", "x-dynamo-request-priority", "600"),
                List.of(tenant, mode + "a", "x-dynamo-request-strict-priority", "1"),
                List.of(tenant, mode + "b"));
        List<CompletableFuture<Reply>> replies = new ArrayList<>();
        for (List<String> each : headers) {
            replies.add(client.postAsync(
                    Client.CHAT + "?" + replies.size(), new Conversation().body(), each.toArray(String[]::new)));
            awaitQueued(replies.size());
        }

        workers.answerWith(call -> call.reply(200, "{}"));
        running.reply(200, "{}");

        assertThat(workers.next(4))
                .extracting(call -> call.target().substring(Client.CHAT.length()))
                .containsExactly("?2", "?3", "?1", "?0");
        assertThat(replies).extracting(reply -> reply.join().status()).containsOnly(200);
    }

    @Test
    void aServerOutOfTimeToDrainRejectsItsWaitersWithTheConfiguredStatus() throws Exception {
        try (Deployment stopping = deploy(workers, ", reject_status: 529", 1)) {
            stopping.client(mode).open(Client.CHAT, new Conversation().body());
            workers.next();
            CompletableFuture<Reply> waiter = stopping.client(mode).postAsync(Client.CHAT, new Conversation().body());
            eventually(() -> assertThat(stopping.metrics().sum("warmpath_queue_requests"))
                    .isEqualTo(1));

            stopping.server().terminate();

            assertThat(waiter.get().status()).isEqualTo(529);
            assertThat(waiter.get().json().at("/error/type").asText()).isEqualTo("overloaded_error");
            assertThat(workers.calls()).hasSize(2);
            stopping.client(mode).hangUp();
        }
    }
}
