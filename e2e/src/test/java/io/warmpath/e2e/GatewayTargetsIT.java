package io.warmpath.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Gateways;
import io.warmpath.e2e.harness.GreetingSocket;
import io.warmpath.e2e.harness.Grpc;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Server;
import io.warmpath.e2e.harness.SteeringHeaders;
import java.io.IOException;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What {@code envoy-config} prints for a plain Envoy: first with Warmpath, then without. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class GatewayTargetsIT {
    private static final Map<String, Envoy> GATEWAYS = new LinkedHashMap<>();

    private static ScriptedWorkers workers;
    private static ScriptedWorkers outsider;
    private static GreetingSocket sockets;
    private static Deployment deployment;

    @BeforeAll
    static void start() throws Exception {
        workers = new ScriptedWorkers(3);
        outsider = new ScriptedWorkers(1);
        sockets = new GreetingSocket();
        deployment = new Deployment("workers:\n" + workers.entries());
        deployment.awaitUsable(workers.names());
        String version = "--envoy-version=" + Envoy.version();
        Server.Ports ports = deployment.server().ports();
        for (String steering : List.of("original-dst", "host-header")) {
            for (String mode : List.of("buffered", "duplex")) {
                GATEWAYS.put(
                        steering + " " + mode,
                        deployment.envoy(yaml -> yaml, version, "--steering=" + steering, "--body-mode=" + mode));
            }
        }
        GATEWAYS.put(
                "filter",
                deployment.envoy(
                        parts -> Gateways.pasted(parts, outsider.addresses().get(0), sockets.address(), ports.health()),
                        version,
                        "--target=filter"));
    }

    static Set<String> gateways() {
        return GATEWAYS.keySet();
    }

    @AfterEach
    void forgetCalls() {
        workers.reset();
        outsider.reset();
    }

    @AfterAll
    static void stop() throws IOException {
        deployment.close();
        workers.close();
        outsider.close();
        sockets.close();
    }

    @Order(1)
    @ParameterizedTest
    @MethodSource("gateways")
    void conversationsStayWhereWarmpathPutsThem(String gateway) throws Exception {
        Client client = GATEWAYS.get(gateway).client();
        for (int i = 0; i < 4; i++) {
            Conversation chat = new Conversation();
            Reply first = client.chat(
                            chat.body(), SteeringHeaders.naming(outsider.names().get(0)))
                    .ok();
            Reply second = client.chat(chat.nextTurn().body()).ok();
            assertThat(List.of(first.decision("worker"), second.decision("worker"), second.worker()))
                    .containsOnly(first.worker());
            assertThat(second.decision("reason")).isEqualTo("prefix");
        }
        assertThat(workers.calls()).allSatisfy(call -> {
            assertThat(call.header("host").equals(call.worker())).isEqualTo(gateway.startsWith("host-header"));
            assertThat(SteeringHeaders.OTHERS).map(call::header).containsOnlyNulls();
        });
        assertThat(GATEWAYS.get(gateway).log())
                .doesNotContainIgnoringCase("deprecated")
                .doesNotContain("[error]");
    }

    @Order(1)
    @ParameterizedTest
    @MethodSource("gateways")
    void aLongBodyArrivesWholeAndCountsAsLoadUntilItsAnswerEnds(String gateway) throws Exception {
        String body = OnScriptedWorkers.chatOfBytes(3_000_000);
        workers.hold();
        Connection connection = GATEWAYS.get(gateway).client().open(Client.CHAT, body);
        Call call = workers.next();
        call.assertBodyIs(body.getBytes(UTF_8));
        // A response that is compressed is never watched, so nothing else keeps the stream open.
        call.withHeader("content-encoding", "gzip").startStream().send("first");
        connection.awaitText("first");
        call.send("second");
        connection.awaitText("second");
        assertThat(deployment.metrics().load()).isEqualTo(1);

        call.end();
        connection.awaitEnd();
        deployment.assertLeftClean();
    }

    @Order(1)
    @Test
    void onlyLlmTrafficReachesWarmpath() throws Exception {
        Envoy envoy = GATEWAYS.get("filter");
        long calls = envoy.processorCalls();

        assertThat(envoy.client().post("/v1/orders", "{}").ok().worker())
                .isEqualTo(outsider.names().get(0));
        try (Grpc grpc = new Grpc(envoy.client().address())) {
            assertThat(grpc.status("liveness")).isEqualTo(ServingStatus.SERVING);
        }
        assertThat(GreetingSocket.greetingFrom(
                        URI.create("ws://" + Loopback.name(envoy.client().address()) + "/sockets")))
                .isEqualTo("hi");
        assertThat(envoy.processorCalls()).isEqualTo(calls);

        assertThat(envoy.client().chat(new Conversation().body()).ok().decision("mode"))
                .isEqualTo("tokens");
        assertThat(envoy.processorCalls()).isEqualTo(calls + 1);
    }

    @Order(2)
    @ParameterizedTest
    @MethodSource("gateways")
    void withoutWarmpathWorkersTakeTurnsWhateverAClientAsks(String gateway) throws Exception {
        deployment.server().close();
        Envoy envoy = GATEWAYS.get(gateway);
        envoy.awaitProcessor(false);
        for (String wish : List.of(workers.names().get(0), outsider.names().get(0))) {
            StringBuilder request = new StringBuilder(
                    "POST " + Client.CHAT + " HTTP/1.1\r\ncontent-length: 2\r\nhost: " + wish + "\r\n");
            Stream.concat(Stream.of(SteeringHeaders.DESTINATION), SteeringHeaders.OTHERS.stream())
                    .forEach(name -> request.append(name + ": " + wish + "\r\n"));
            for (int i = 0; i < 3; i++) {
                try (Connection connection = envoy.client().connect()) {
                    assertThat(connection.write(request + "\r\n{}").status()).isEqualTo(200);
                }
            }
            List<Call> calls = workers.next(3);
            assertThat(calls).map(Call::worker).containsAll(workers.names());
            assertThat(calls)
                    .allSatisfy(call ->
                            assertThat(SteeringHeaders.OTHERS).map(call::header).containsOnlyNulls());
        }
        assertThat(outsider.calls()).isEmpty();
    }
}
