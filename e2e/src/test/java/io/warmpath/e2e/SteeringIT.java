package io.warmpath.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.StubProcessor;
import io.warmpath.gateway.EnvoyBootstrap;
import io.warmpath.gateway.EnvoyVersion;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.GatewayDescription;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What the generated Envoy configuration does with the workers that a processor names. */
@ParameterizedClass
@MethodSource("versionsThatTheEnvoyRuns")
class SteeringIT {
    private static ScriptedWorkers workers;
    private static StubProcessor processor;
    private static Envoy envoy;
    private static List<String> live;
    private static List<String> refusing;

    @Parameter
    EnvoyVersion writtenFor;

    static Stream<EnvoyVersion> versionsThatTheEnvoyRuns() throws Exception {
        return Stream.of(EnvoyVersion.OLDEST, Envoy.version()).distinct();
    }

    @BeforeParameterizedClassInvocation
    static void start(EnvoyVersion version) throws Exception {
        workers = new ScriptedWorkers(5);
        processor = new StubProcessor();
        InetSocketAddress admin = Loopback.free();
        GatewayDescription gateway = GatewayDescription.of(workers.addresses(), Loopback.free())
                .withAdmin(admin)
                .withOptions(FilterOptions.of(version, 32 << 20, Duration.ofSeconds(10)))
                .withProcessor(processor.address(), processor.address().getPort());
        envoy = new Envoy(EnvoyBootstrap.yaml(gateway), gateway.listen(), admin);
        envoy.awaitProcessor(true);
        live = workers.names().subList(0, 3);
        refusing = workers.names().subList(3, 5);
        refusing.forEach(workers::stop);
    }

    @AfterEach
    void forgetCalls() throws Exception {
        workers.reset();
        envoy.assertDidNotFailOpen();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        envoy.close();
        processor.close();
        workers.close();
    }

    @Test
    void envoyHasNoComplaintAboutTheConfiguration() throws Exception {
        assertThat(envoy.log()).doesNotContainIgnoringCase("deprecated").doesNotContain("[error]");
    }

    @Test
    void aRefusedConnectionIsRetriedOnTheNextFallback() throws Exception {
        String body = "x".repeat(2 << 20); // more than Envoy keeps for a retry by default
        for (String fallback : List.of(live.get(2), live.get(2), live.get(0), live.get(0))) {
            processor.name(refusing.get(0), refusing.get(1), fallback);

            Reply reply = envoy.client().chat(body).ok();

            assertThat(reply.worker()).isEqualTo(fallback);
            assertThat(workers.next().body()).hasSize(body.length());
            assertThat(processor.served()).isEqualTo(fallback);
            assertThat(reply.header("x-gateway-destination-endpoint-served")).isNull();
        }
    }

    @Test
    void aRequestThatAWorkerFailedIsNotRepeated() throws Exception {
        processor.name(live.get(0), live.get(1));
        workers.answerWith(call -> call.reply(503, "{\"error\":\"busy\"}"));

        Reply reply = envoy.client().chat("{}", "x-envoy-retry-on", "5xx", "x-envoy-max-retries", "5");

        assertThat(reply.text()).isEqualTo("{\"error\":\"busy\"}");
        assertThat(workers.calls()).hasSize(1);
    }

    @Test
    void aRequestThatAWorkerDroppedIsNotRepeated() throws Exception {
        processor.name(live.get(0), live.get(1));
        workers.answerWith(Call::end);

        assertThat(envoy.client().chat("{}").status()).isEqualTo(503);
        assertThat(workers.calls()).hasSize(1);
    }

    @Test
    void anAddressOutsideTheClusterIsNeverReached() throws Exception {
        try (ScriptedWorkers outsider = new ScriptedWorkers(1)) {
            processor.name(outsider.names().get(0), live.get(1));

            assertThat(envoy.client().chat("{}").ok().worker()).isEqualTo(live.get(1));
            assertThat(outsider.calls()).isEmpty();
        }
    }
}
