package io.warmpath.e2e.faults;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test has the workers of a model of its own, since Warmpath remembers failures. */
class SickWorkerIT {
    private static final Map<String, ScriptedWorkers> WORKERS = new HashMap<>();
    private static Deployment deployment;

    @BeforeAll
    static void start() throws Exception {
        for (String name :
                List.of("reset-BUFFERED", "reset-DUPLEX", "event-BUFFERED", "event-DUPLEX", "leavers", "stored")) {
            WORKERS.put(name, new ScriptedWorkers(name, 4));
        }
        WORKERS.put("sleeper", new ScriptedWorkers("sleepy", 1));
        WORKERS.put("awake", new ScriptedWorkers("sleepy", 1));
        WORKERS.put("short", new ScriptedWorkers("context", 1).withContext(2048));
        WORKERS.put("long", new ScriptedWorkers("context", 1).withContext(32_768));
        deployment = new Deployment(
                WORKERS.values().stream().map(ScriptedWorkers::entries).collect(joining("", "workers:\n", "")));
        deployment.awaitUsable(WORKERS.values().stream()
                .flatMap(workers -> workers.names().stream())
                .toList());
    }

    @AfterAll
    static void stop() {
        deployment.close();
        WORKERS.values().forEach(ScriptedWorkers::close);
    }

    private static String stream(String model) {
        return new Conversation(model, Conversation.freshWords(20), 20)
                .request()
                .put("stream", true)
                .toString();
    }

    @ParameterizedTest
    @CsvSource({"reset, BUFFERED", "reset, DUPLEX", "event, BUFFERED", "event, DUPLEX"})
    void aWorkerThatFailsAfterItsStatusOf200IsEjected(String how, BodyMode mode) throws Exception {
        ScriptedWorkers workers = WORKERS.get(how + "-" + mode);
        String sick = workers.names().get(0);
        workers.answerWith(call -> {
            if (!call.worker().equals(sick)) {
                call.startStream().send("data: {}\n\n");
                Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(400));
                call.end();
            } else if (how.equals("reset")) {
                call.breakOff("data: {}\n\n");
            } else {
                call.startStream().send("data: {\"error\":{\"code\":500}}\n\n").end();
            }
        });

        eventually(() -> {
            deployment.client(mode).open(Client.CHAT, stream(workers.model()));
            assertThat(deployment.metrics().sum("warmpath_worker_set_aside", "worker", sick))
                    .isOne();
        });

        assertThat(deployment
                        .metrics()
                        .sum(
                                "warmpath_worker_failures_total",
                                "worker",
                                sick,
                                "cause",
                                how.equals("reset") ? "reset" : "error_event"))
                .isGreaterThanOrEqualTo(3);
        assertThat(workers.calls())
                .as("requests that the sick worker got")
                .filteredOn(call -> call.worker().equals(sick))
                .hasSizeLessThan(20);
    }

    @Test
    void clientsThatHangUpBlameNobody() throws Exception {
        ScriptedWorkers workers = WORKERS.get("leavers");
        workers.answerWith(call -> call.startStream().send("data: {}\n\n"));
        for (BodyMode mode : BodyMode.values()) {
            for (int i = 0; i < 20; i++) {
                try (Connection connection = deployment.client(mode).open(Client.CHAT, stream("leavers"))) {
                    connection.awaitText("data");
                }
            }
        }
        for (String worker : workers.names()) {
            eventually(() -> assertThat(deployment.metrics().sum("warmpath_worker_active_requests", "worker", worker))
                    .isZero());
            assertThat(deployment.metrics().sumOrZero("warmpath_worker_failures_total", "worker", worker))
                    .isZero();
        }
    }

    @Test
    void aSleepingWorkerGetsNothingUntilItWakes() throws Exception {
        ScriptedWorkers sleeper = WORKERS.get("sleeper");
        sleeper.setCondition(ScriptedWorkers.Condition.ASLEEP);
        deployment.awaitHealthy(false, sleeper.names());
        for (int i = 0; i < 12; i++) {
            deployment.client(BodyMode.BUFFERED).chat(stream("sleepy")).ok();
        }
        assertThat(sleeper.calls()).isEmpty();

        sleeper.setCondition(ScriptedWorkers.Condition.WELL);
        deployment.awaitHealthy(true, sleeper.names());
    }

    @Test
    void aPromptAndItsOutputGoWhereTheyFit() throws Exception {
        for (int i = 0; i < 6; i++) {
            deployment
                    .client(BodyMode.BUFFERED)
                    .chat(new Conversation("context", "", 3000).body())
                    .ok();
            deployment
                    .client(BodyMode.BUFFERED)
                    .chat(new Conversation("context")
                            .request()
                            .put("max_tokens", 2000)
                            .toString())
                    .ok();
        }
        assertThat(WORKERS.get("short").calls()).isEmpty();
    }

    @Test
    void aStoredResponseThatWeHaveNoRecordOfIsLookedFor() throws Exception {
        ScriptedWorkers workers = WORKERS.get("stored");
        for (String keeper : workers.names()) {
            String id = "resp_" + workers.names().indexOf(keeper);
            workers.keepResponse(keeper, id);
            String followUp = "{\"model\":\"stored\",\"input\":\"Go on.\",\"previous_response_id\":\"" + id + "\"}";
            eventually(() -> assertThat(deployment
                            .client(BodyMode.BUFFERED)
                            .post(Client.RESPONSES, followUp)
                            .decision("reason"))
                    .isEqualTo("stored_response"));
            assertThat(deployment
                            .client(BodyMode.BUFFERED)
                            .post(Client.RESPONSES, followUp)
                            .worker())
                    .isEqualTo(keeper);
        }
    }

    @Test
    void stalledClientsDoNotBlockTheStatusPort() throws Exception {
        Client status = deployment.server().status();
        for (int i = 0; i < 100; i++) {
            status.connect().write("GET /metr");
        }
        assertThat(deployment.server().isReady()).isTrue();
        status.hangUp();
    }
}
