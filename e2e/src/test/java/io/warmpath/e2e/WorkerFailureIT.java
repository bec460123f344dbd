package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.ScriptedWorkers.Condition;
import io.warmpath.gateway.BodyMode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Warmpath remembers failures for a while, so each test breaks the workers of a model of its own. */
class WorkerFailureIT {
    private static final int TESTS = 8;
    private static final List<ScriptedWorkers> POOLS = new ArrayList<>();
    private static int poolsTaken;
    private static Deployment deployment;

    private final ScriptedWorkers workers = POOLS.get(poolsTaken++);

    @BeforeAll
    static void start() throws Exception {
        while (POOLS.size() < TESTS) {
            POOLS.add(new ScriptedWorkers("model-" + POOLS.size(), 2));
        }
        deployment = new Deployment(
                POOLS.stream().map(ScriptedWorkers::entries).collect(Collectors.joining("", "workers:\n", "")));
        deployment.awaitUsable(
                POOLS.stream().flatMap(pool -> pool.names().stream()).toList());
    }

    @AfterEach
    void leaveClean() throws Exception {
        POOLS.forEach(ScriptedWorkers::reset);
        deployment.assertLeftClean();
    }

    @AfterAll
    static void stop() {
        deployment.close();
        POOLS.forEach(ScriptedWorkers::close);
    }

    private String coldChat() {
        return new Conversation(workers.model(), Conversation.freshWords(20), 20).body();
    }

    @ParameterizedTest
    @EnumSource
    void aWorkerThatAnswersWithErrorsIsEjected(BodyMode mode) throws Exception {
        Client client = deployment.client(mode);
        String broken = workers.names().get(0);
        workers.answerWith(call -> call.reply(call.worker().equals(broken) ? 500 : 200, "{}"));

        assertIsEjectedAfterThreeFailures(client, broken);
    }

    @ParameterizedTest
    @EnumSource
    void aWorkerThatDropsConnectionsIsEjected(BodyMode mode) throws Exception {
        assumeTrue(Envoy.version().minor() >= 37, "an older Envoy does not show its own 503 to the processor");
        Client client = deployment.client(mode);
        String broken = workers.names().get(0);
        workers.answerWith(call -> {
            if (call.worker().equals(broken)) {
                call.body();
                call.end();
            } else {
                call.reply(200, "{}");
            }
        });

        assertIsEjectedAfterThreeFailures(client, broken);
    }

    private void assertIsEjectedAfterThreeFailures(Client client, String broken) throws Exception {
        int failures = 0;
        for (int sent = 0; sent < 200 && failures < 3; sent++) {
            failures += client.chat(coldChat()).status() == 200 ? 0 : 1;
        }

        assertThat(failures).isEqualTo(3);
        assertThat(deployment.metrics().sum("warmpath_worker_set_aside", "worker", broken))
                .isEqualTo(1);
        for (int sent = 0; sent < 12; sent++) {
            client.chat(coldChat()).ok();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRefusedConnectionIsRetriedOnTheFallbackWhichThenHoldsThePrompt(BodyMode mode) throws Exception {
        Envoy envoy = deployment.envoy(mode);
        long retries = envoy.stat("cluster.workers.upstream_rq_retry_success");

        // A poll may find the worker gone before the request does, and then there is nothing to retry.
        for (int attempt = 0; envoy.stat("cluster.workers.upstream_rq_retry_success") == retries; attempt++) {
            assertThat(attempt).isLessThan(10);
            deployment.awaitHealthy(true, workers.names());
            Conversation chat = new Conversation(workers.model());
            String holder = envoy.client().chat(chat.body()).ok().worker();
            workers.stop(holder);

            Reply reply = envoy.client().chat(chat.nextTurn().body()).ok();

            assertThat(reply.worker())
                    .isIn(workers.names())
                    .isNotEqualTo(holder)
                    .isEqualTo(reply.decision("worker"));
            workers.start(holder);
            assertThat(envoy.client().chat(chat.nextTurn().body()).ok().worker())
                    .isEqualTo(reply.worker());
        }
    }

    @Test
    void whenEveryWorkerSaysItIsUnwellTheyAreStillTriedAndWhenAllAreGoneRequestsGet503() throws Exception {
        workers.setCondition(Condition.UNWELL);
        deployment.awaitHealthy(false, workers.names());
        for (BodyMode mode : BodyMode.values()) {
            assertThat(deployment.client(mode).chat(coldChat()).ok().decision("worker"))
                    .isIn(workers.names());
        }

        workers.names().forEach(workers::stop);
        for (BodyMode mode : BodyMode.values()) {
            eventually(() ->
                    assertThat(deployment.client(mode).chat(coldChat()).text()).contains("no_healthy_worker"));
        }

        workers.setCondition(Condition.WELL);
        for (String name : workers.names()) {
            workers.start(name);
        }
        deployment.awaitHealthy(true, workers.names());
    }

    @Test
    void silenceIsNoReasonToRefuse() throws Exception {
        String unknownModel = new Conversation("unlisted").body();
        eventually(() -> assertThat(
                        deployment.client(BodyMode.BUFFERED).chat(unknownModel).status())
                .isEqualTo(404));

        workers.setCondition(Condition.SILENT);
        deployment.awaitHealthy(false, workers.names());

        for (BodyMode mode : BodyMode.values()) {
            Client client = deployment.client(mode);
            assertThat(client.chat(coldChat()).ok().decision("reason")).isEqualTo("stale_view");
            eventually(() -> assertThat(client.chat(unknownModel).ok().decision("reason"))
                    .isEqualTo("stale_view"));
        }
    }
}
