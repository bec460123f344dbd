package io.warmpath.e2e.cluster;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Eventually;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.simulation.worker.SimulatedWorker;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Causes each alert's fault, and sees it fire in a real Prometheus. Only the rules' waits are shortened. */
@Tag("cluster")
class AlertsIT {
    private static final Path RULES = Assets.root().resolve("envoy-config/monitoring/alerts.yaml");

    private final Deque<AutoCloseable> running = new ArrayDeque<>();
    private Deployment deployment;
    private Prometheus prometheus;
    private Client client;

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable each : running) {
            each.close();
        }
    }

    private <T extends AutoCloseable> T started(T part) {
        running.push(part);
        return part;
    }

    static Stream<String> alerts() throws IOException {
        return Pattern.compile("alert: (\\w+)")
                .matcher(Files.readString(RULES))
                .results()
                .map(match -> match.group(1));
    }

    @ParameterizedTest
    @MethodSource("alerts")
    void itFiresOnItsFault(String alert) throws Exception {
        Eventually.Check traffic = cause(alert);

        eventually(() -> {
            traffic.run();
            assertThat(firing()).contains(alert);
        });
    }

    @Test
    void noneFiresWhileAllIsWell() throws Exception {
        start(new Deployment.Setup("workers:\n"
                + started(new SimulatedWorkers(Workers.MODEL, 2, null)).entries("")));

        eventually(() -> {
            chat();
            assertThat(prometheus
                            .query("count_over_time(warmpath_open_streams[1m]) > 10")
                            .findValues("value"))
                    .isNotEmpty();
        });

        assertThat(prometheus.query("ALERTS").findValuesAsText("alertname")).isEmpty();
    }

    /** Returns the requests under which the fault shows. */
    private Eventually.Check cause(String alert) throws Exception {
        ScriptedWorkers workers = started(new ScriptedWorkers(1));
        String settings = "workers:\n" + workers.entries();
        Deployment.Setup usual = new Deployment.Setup(settings);
        switch (alert) {
            case "WarmpathAbsent" -> {
                start(usual);
                deployment.server().close();
                return () -> {};
            }
            case "WarmpathSelfCheckFailing" ->
                start(new Deployment.Setup("workers:\n"
                        + started(new SimulatedWorkers(Workers.MODEL, 1, null))
                                .entries("template: '" + Workers.template("spaced") + "'")));
            case "WarmpathEventsLost" -> loseEvents();
            case "WarmpathRoutingBlind" -> {
                start(usual);
                return () -> client.chat("not JSON");
            }
            case "WarmpathSteeringIgnored" -> {
                String ours = "port_value: " + workers.addresses().get(0).getPort();
                String other = "port_value: "
                        + started(new ScriptedWorkers(1)).addresses().get(0).getPort();
                start(usual.editBootstrap(yaml -> yaml.replace(ours, other)));
            }
            case "WarmpathAnswererUnknown" ->
                start(usual.editBootstrap(yaml -> yaml.replace("upstream.address", "response.code")));
            case "WarmpathUnknownPaths" -> {
                start(usual);
                return () -> client.post(Client.UNKNOWN_API, "{}");
            }
            case "WarmpathNoWorker" -> {
                start(usual);
                workers.stop(workers.names().get(0));
            }
            case "WarmpathWorkerFailing" -> {
                start(usual);
                workers.answerWith(call -> call.reply(500, "{}"));
            }
            case "WarmpathConfigRefused" -> {
                start(usual);
                deployment.rewrite("workerz: []\n");
            }
            case "WarmpathReplicaAlone" ->
                start(new Deployment.Setup(settings + "replicas: {valkey: '" + Loopback.name(Loopback.free()) + "'}\n")
                        .variable("WARMPATH_SECRET", "sixteen characters or more"));
            case "WarmpathRecordingLosing" -> {
                Path file = Jar.scratchFolder().resolve("traffic.jsonl");
                start(new Deployment.Setup(settings + "observe: {record: {file: '" + file + "'}}\n"));
                Files.delete(file);
                Files.delete(file.getParent());
            }
            default -> throw new AssertionError("no fault is known for " + alert);
        }
        return this::chat;
    }

    /** The events come from a second engine, which can be stopped while the worker stays healthy. */
    private void loseEvents() throws Exception {
        SimulatedWorkers engines = started(new SimulatedWorkers(Workers.MODEL, 2, null));
        SimulatedWorker publisher = engines.all().get(1);
        start(new Deployment.Setup("workers:\n- {address: '%s', kv_events: %d}\n"
                .formatted(engines.names().get(0), publisher.eventPort())));
        eventually(() -> {
            new Client(publisher.address()).chat(new Conversation().body()).ok();
            assertThat(deployment.metrics().sum("warmpath_kv_events_total")).isPositive();
        });
        publisher.close();
    }

    private void start(Deployment.Setup setup) throws Exception {
        deployment = started(setup.start());
        client = deployment.client(BodyMode.BUFFERED);
        prometheus = started(new Prometheus(Files.readString(RULES).replaceAll("for: \\d+m", "for: 2s"), deployment));
        eventually(() -> assertThat(prometheus
                        .query("warmpath_open_streams unless on() ALERTS{alertname='WarmpathAbsent'}")
                        .findValues("value"))
                .isNotEmpty());
    }

    private void chat() throws Exception {
        client.chat(new Conversation().body());
    }

    private List<String> firing() throws Exception {
        return prometheus.query("ALERTS{alertstate='firing'}").findValuesAsText("alertname");
    }
}
