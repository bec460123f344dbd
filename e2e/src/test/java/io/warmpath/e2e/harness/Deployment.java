package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.gateway.BodyMode;
import io.warmpath.server.cli.InProcess;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * The jar's {@code serve}, and in front of it Envoys that the jar's {@code envoy-config} configures from the same file.
 * The Envoy of a body mode starts when it is first asked for.
 */
public final class Deployment implements AutoCloseable {
    /** What a deployment is made from. */
    public static final class Setup {
        private final String settings;
        private final Map<String, String> environment = new HashMap<>();
        private List<String> flags = List.of();
        private Path jar = Jar.built();
        private Path generator;
        private List<String> jvmFlags = List.of("-Xmx1g");

        // The deadline is long so that a busy machine does not change decisions.
        private Duration deadline = Duration.ofSeconds(10);
        private int drainSeconds = 120;
        private String routingKeys = "";
        private String serverKeys = "";
        private UnaryOperator<String> editBootstrap = UnaryOperator.identity();

        /** Takes a configuration without its {@code server} and {@code routing} sections. */
        public Setup(String settings) {
            this.settings = settings;
        }

        public Setup jar(Path jar) {
            this.jar = jar;
            return this;
        }

        /** In place of the jar that serves. */
        public Setup envoyConfigBy(Path jar) {
            generator = jar;
            return this;
        }

        /** For both {@code serve} and {@code envoy-config}. */
        public Setup flags(String... flags) {
            this.flags = List.of(flags);
            return this;
        }

        public Setup deadline(Duration deadline) {
            this.deadline = deadline;
            return this;
        }

        public Setup drainSeconds(int drainSeconds) {
            this.drainSeconds = drainSeconds;
            return this;
        }

        public Setup routing(String keys) {
            routingKeys = keys;
            return this;
        }

        public Setup server(String keys) {
            serverKeys = keys;
            return this;
        }

        public Setup variable(String name, String value) {
            environment.put(name, value);
            return this;
        }

        public Setup jvm(String... flags) {
            jvmFlags = List.of(flags);
            return this;
        }

        public Setup editBootstrap(UnaryOperator<String> edit) {
            editBootstrap = edit;
            return this;
        }

        public Deployment start() throws Exception {
            return new Deployment(this);
        }
    }

    private final Setup setup;
    private final Server.Ports ports = Server.Ports.free();
    private final Path config = Jar.scratchFile(".yaml");
    private final Map<BodyMode, Envoy> byMode = new EnumMap<>(BodyMode.class);
    private final List<Envoy> envoys = new ArrayList<>();
    private Server server;

    public Deployment(String settings) throws Exception {
        this(new Setup(settings));
    }

    private Deployment(Setup setup) throws Exception {
        this.setup = setup;
        rewrite(setup.settings);
        server = Server.start(setup.jar, config, ports, setup.jvmFlags, setup.environment, setup.flags);
    }

    /** Replaces the configuration's file. */
    public void rewrite(String settings) throws IOException {
        Files.writeString(
                config,
                settings
                        + """
                server: {port: %d, health_port: %d, metrics_port: %d, drain_seconds: %d, %s}
                routing: {decision_headers: true, deadline_ms: %d, %s}
                """.formatted(
                                        ports.extProc().getPort(),
                                        ports.health().getPort(),
                                        ports.metrics().getPort(),
                                        setup.drainSeconds,
                                        setup.serverKeys,
                                        setup.deadline.toMillis(),
                                        setup.routingKeys));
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
        if (!byMode.containsKey(mode)) {
            byMode.put(
                    mode,
                    envoy(setup.editBootstrap, "--body-mode=" + mode.name().toLowerCase(Locale.ROOT)));
        }
        return byMode.get(mode);
    }

    /** Starts a further Envoy on what {@code envoy-config} prints with these flags, once it is made into a bootstrap. */
    public Envoy envoy(UnaryOperator<String> toBootstrap, String... flags) throws Exception {
        InetSocketAddress listen = Loopback.free();
        InetSocketAddress admin = Loopback.free();
        List<String> command = new ArrayList<>(List.of(
                "envoy-config",
                "--config=" + config,
                "--listen=" + Loopback.name(listen),
                "--admin=" + Loopback.name(admin)));
        command.addAll(setup.flags);
        command.addAll(List.of(flags));
        Path generator = Objects.requireNonNullElse(setup.generator, setup.jar);
        String[] arguments = command.toArray(String[]::new);
        // Beside another release, it is the jars that are under test.
        Jar.Result generated = generator.equals(Jar.built()) && setup.generator == null
                ? InProcess.run(arguments)
                : Jar.run(generator, arguments);
        assertThat(generated.status()).as(generated.err()).isZero();
        String bootstrap = toBootstrap
                .apply(generated.out())
                .replace("LISTEN_PORT", Integer.toString(listen.getPort()))
                .replace("ADMIN_PORT", Integer.toString(admin.getPort()));
        Envoy envoy = new Envoy(bootstrap, listen, admin);
        envoys.add(envoy);
        if (bootstrap.contains("grpc_health_check")
                && command.stream().noneMatch(flag -> flag.startsWith("--replicas"))) {
            envoy.awaitProcessor(server.isAlive());
        }
        return envoy;
    }

    /** Starts an Envoy on a bootstrap made of the generated one, from which Warmpath has been taken out. */
    public Envoy envoyAlone() throws Exception {
        return envoy(Gateways::balancingAlone);
    }

    /** Kills the server, and starts another in its place. */
    public void restartServer() throws Exception {
        server.close();
        for (Envoy envoy : byMode.values()) {
            envoy.awaitProcessor(false);
        }
        server = Server.start(setup.jar, config, ports, setup.jvmFlags, setup.environment, setup.flags);
        for (Envoy envoy : byMode.values()) {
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
        for (Envoy envoy : envoys) {
            envoy.client().hangUp();
        }
        server.awaitIdle();
        assertThat(server.log()).doesNotContain("\tat ");
        for (Envoy envoy : envoys) {
            envoy.assertDidNotFailOpen();
        }
    }

    @Override
    public void close() {
        envoys.forEach(Envoy::close);
        server.close();
    }

    public Path config() {
        return config;
    }
}
