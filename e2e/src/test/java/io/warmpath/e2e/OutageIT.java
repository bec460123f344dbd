package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Grpc;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Server;
import io.warmpath.e2e.harness.SteadyTraffic;
import io.warmpath.e2e.harness.SteeringHeaders;
import io.warmpath.gateway.BodyMode;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What clients see when Warmpath stops. */
class OutageIT {
    private static final String STORED_STREAM = "{\"model\":\"chat\",\"input\":\"Hello\",\"stream\":true}";

    private static ScriptedWorkers workers;
    private static Deployment deployment;

    private Client buffered;
    private Client duplex;

    private record Generation(Connection client, Call worker) {
        void assertRunsToItsEnd() throws Exception {
            worker.send("data: last\n\n").end();
            client.awaitText("data: last\n\n");
            client.awaitEnd();
        }
    }

    @BeforeAll
    static void start() throws Exception {
        workers = new ScriptedWorkers(3);
        deployment = new Deployment("workers:\n" + workers.entries());
    }

    @BeforeEach
    void recover() throws Exception {
        workers.reset();
        if (!deployment.server().isAlive() || !deployment.server().isReady()) {
            deployment.restartServer();
        }
        deployment.awaitUsable(workers.names());
        buffered = deployment.client(BodyMode.BUFFERED);
        duplex = deployment.client(BodyMode.DUPLEX);
        for (Client client : List.of(buffered, duplex)) {
            assertThat(client.chat(new Conversation().body()).ok().decision("mode"))
                    .isEqualTo("tokens");
            workers.next();
        }
    }

    @AfterAll
    static void stop() {
        deployment.close();
        workers.close();
    }

    @Test
    void killingItUnderBufferedTrafficFailsNoRequest() throws Exception {
        List<Generation> running =
                List.of(generate(buffered, Client.RESPONSES), generate(buffered, Client.UNKNOWN_API));
        String body = new Conversation().body();
        Connection halfSent = buffered.startUpload(Client.CHAT, body.length()).write(body.substring(0, 100));

        try (SteadyTraffic traffic = new SteadyTraffic(buffered, workers)) {
            traffic.awaitMore(100);
            deployment.server().close();
            traffic.awaitMore(100);
            deployment.envoy(BodyMode.BUFFERED).awaitProcessor(false);
            traffic.awaitMore(50);
        }

        assertThat(halfSent.write(body.substring(100)).status()).isEqualTo(200);
        for (Generation generation : running) {
            generation.assertRunsToItsEnd();
        }
    }

    @Test
    void whileItIsDownWorkersTakeTurnsWhateverAClientAsks() throws Exception {
        deployment.server().close();

        for (BodyMode mode : BodyMode.values()) {
            deployment.envoy(mode).awaitProcessor(false);
            String[] headers = SteeringHeaders.naming(workers.names().get(0));
            for (int i = 0; i < 6; i++) {
                deployment.client(mode).chat(new Conversation().body(), headers).ok();
            }

            List<Call> calls = workers.next(6);
            assertThat(calls).map(Call::worker).containsAll(workers.names());
            for (Call call : calls) {
                assertThat(call.header(SteeringHeaders.DESTINATION)).isNull();
                assertThat(SteeringHeaders.OTHERS).map(call::header).containsOnlyNulls();
            }
        }
    }

    @Test
    void sigtermLetsOpenRequestsFinishInBothModes() throws Exception {
        Server server = deployment.server();
        List<Generation> running = new ArrayList<>();
        List<Connection> uploads = new ArrayList<>();
        String body = new Conversation().body();
        for (Client client : List.of(buffered, duplex)) {
            running.add(generate(client, Client.RESPONSES));
            uploads.add(client.startUpload(Client.CHAT, body.length()).write(body.substring(0, 100)));
        }
        Generation unwatched = generate(buffered, Client.UNKNOWN_API);
        server.awaitOpenStreams(5);

        try (SteadyTraffic first = new SteadyTraffic(buffered, workers);
                SteadyTraffic second = new SteadyTraffic(duplex, workers);
                Grpc health = new Grpc(server.ports().health())) {
            second.awaitMore(20);
            server.terminate();
            for (BodyMode mode : BodyMode.values()) {
                deployment.envoy(mode).awaitProcessor(false);
            }
            first.awaitMore(20);
            second.awaitMore(20);
            assertThat(health.status("readiness")).isEqualTo(ServingStatus.NOT_SERVING);
            assertThat(health.status("liveness")).isEqualTo(ServingStatus.SERVING);
        }

        for (Connection upload : uploads) {
            long before = server.metrics().sum("warmpath_requests_total", "mode", "tokens");
            assertThat(upload.write(body.substring(100)).status()).isEqualTo(200);
            // A draining server may leave a steered stream before the response's headers could say so.
            assertThat(server.metrics().sum("warmpath_requests_total", "mode", "tokens"))
                    .isEqualTo(before + 1);
        }
        for (Generation generation : running) {
            generation.assertRunsToItsEnd();
        }
        eventually(() -> assertThat(server.isAlive())
                .as("running, with no stream that needs it")
                .isFalse());
        unwatched.assertRunsToItsEnd();
    }

    private static Generation generate(Client client, String path) throws Exception {
        workers.hold();
        Connection connection = client.open(path, STORED_STREAM);
        Call call = workers.next().startStream().send("data: first\n\n");
        connection.awaitText("data: first\n\n");
        return new Generation(connection, call);
    }
}
