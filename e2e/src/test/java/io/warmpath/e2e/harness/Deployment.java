package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.gateway.BodyMode;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * The jar's {@code serve}, and in front of it one Envoy for each body mode, configured by the jar's
 * {@code envoy-config} from the same file. An Envoy starts when it is first asked for.
 */
public final class Deployment implements AutoCloseable {
    private final Server.Ports ports = Server.Ports.free();
    private final Path config;
    private final Map<BodyMode, Envoy> envoys = new EnumMap<>(BodyMode.class);
    private final UnaryOperator<String> editBootstrap;
    private Server server;

    /** Takes a configuration without its {@code server} and {@code routing} sections. */
    public Deployment(String settings) throws Exception {
        // The deadline is long so that a busy machine does not change decisions.
        this(settings, Duration.ofSeconds(10), 120, UnaryOperator.identity());
    }

    public Deployment(String settings, Duration deadline, int drainSeconds, UnaryOperator<String> editBootstrap)
            throws Exception {
        this.editBootstrap = editBootstrap;
        config = Files.writeString(
                Jar.scratchFile(".yaml"),
                settings
                        + """
                server: {port: %d, health_port: %d, metrics_port: %d, drain_seconds: %d}
                routing: {decision_headers: true, deadline_ms: %d}
                """.formatted(
                                        ports.extProc().getPort(),
                                        ports.health().getPort(),
                                        ports.metrics().getPort(),
                                        drainSeconds,
                                        deadline.toMillis()));
        server = Server.start(config, ports);
    }

    public Server server() {
        return server;
    }

    public Metrics metrics() throws Exception {
        return server.metrics();
    }

    public Client client(BodyMode mode) throws Exception {
        return envoy(mode).client();
    }

    public Envoy envoy(BodyMode mode) throws Exception {
        if (!envoys.containsKey(mode)) {
            InetSocketAddress listen = Loopback.free();
            InetSocketAddress admin = Loopback.free();
            Jar.Result generated = Jar.run(
                    "envoy-config",
                    "--config=" + config,
                    "--listen=" + Loopback.name(listen),
                    "--admin=" + Loopback.name(admin),
                    "--body-mode=" + mode.name().toLowerCase(Locale.ROOT));
            assertThat(generated.status()).as(generated.err()).isZero();
            envoys.put(mode, new Envoy(editBootstrap.apply(generated.out()), listen, admin));
            envoys.get(mode).awaitProcessor(server.isAlive());
        }
        return envoys.get(mode);
    }

    /** Kills the server, and starts another in its place. */
    public void restartServer() throws Exception {
        server.close();
        for (Envoy envoy : envoys.values()) {
            envoy.awaitProcessor(false);
        }
        server = Server.start(config, ports);
        for (Envoy envoy : envoys.values()) {
            envoy.awaitProcessor(true);
        }
    }

    public void awaitHealthy(boolean healthy, List<String> workers) throws Exception {
        eventually(() -> assertThat(workers).extracting(metrics()::isHealthy).containsOnly(healthy));
    }

    /** Waits until Warmpath would send requests to all of these, and has their tokenizer. */
    public void awaitUsable(List<String> workers) throws Exception {
        awaitHealthy(true, workers);
        eventually(() -> assertThat(workers).extracting(metrics()::mode).isSubsetOf("tokens", "events"));
    }

    public void awaitMode(String mode, List<String> workers) throws Exception {
        eventually(() -> assertThat(workers).extracting(metrics()::mode).containsOnly(mode));
    }

    /** Hangs up, and checks what must hold after any request, however it ended. */
    public void assertLeftClean() throws Exception {
        for (Envoy envoy : envoys.values()) {
            envoy.client().hangUp();
        }
        server.awaitIdle();
        assertThat(server.log()).doesNotContain("\tat ");
        for (Envoy envoy : envoys.values()) {
            envoy.assertDidNotFailOpen();
        }
    }

    @Override
    public void close() {
        envoys.values().forEach(Envoy::close);
        server.close();
    }
}
