package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A running {@code warmpath serve}. */
public final class Server implements AutoCloseable {
    public record Ports(InetSocketAddress extProc, InetSocketAddress health, InetSocketAddress metrics) {
        static Ports free() throws IOException {
            return new Ports(Loopback.free(), Loopback.free(), Loopback.free());
        }
    }

    private final Ports ports;
    private final Path log = Jar.scratchFile(".log");
    private final Process process;
    private final Client status;

    private Server(
            Path jar,
            Path config,
            Ports ports,
            List<String> jvmFlags,
            Map<String, String> environment,
            List<String> flags)
            throws IOException {
        this.ports = ports;
        this.status = new Client(ports.metrics());
        ProcessBuilder command = Jar.command(
                jar,
                Stream.concat(jvmFlags.stream(), Stream.of("-XX:NativeMemoryTracking=summary"))
                        .toList(),
                "serve",
                "--config",
                config.toString());
        command.command().addAll(flags);
        command.environment().putAll(environment);
        this.process =
                command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    }

    /** The flag that puts one Envoy in front of all of these. */
    public static String asReplicas(Deployment... replicas) {
        return Stream.of(replicas)
                .map(replica -> Loopback.name(replica.server().ports().extProc()))
                .collect(joining(",", "--replicas=", ""));
    }

    static Server start(
            Path jar,
            Path config,
            Ports ports,
            List<String> jvmFlags,
            Map<String, String> environment,
            List<String> flags)
            throws Exception {
        Server server = new Server(jar, config, ports, jvmFlags, environment, flags);
        try {
            eventually(() -> {
                if (!server.isAlive()) {
                    throw new IllegalStateException("serve ended at start-up:\n" + server.log());
                }
                assertThat(server.isReady()).as("ready; see %s", server.log).isTrue();
            });
            return server;
        } catch (Exception | AssertionError e) {
            server.close();
            throw e;
        }
    }

    public Ports ports() {
        return ports;
    }

    /** A client of its status port. */
    public Client status() {
        return status;
    }

    public boolean isReady() throws Exception {
        return status.get("/ready").status() == 200;
    }

    public Metrics metrics() throws Exception {
        return new Metrics(status.get("/metrics").text());
    }

    public String log() throws IOException {
        return Files.readString(log);
    }

    public JvmMemory memory() throws Exception {
        return JvmMemory.of(process.pid());
    }

    /** Waits until no request, stream or byte is accounted for. */
    public void awaitIdle() throws Exception {
        eventually(() -> {
            Metrics metrics = metrics();
            assertThat(metrics.values("warmpath_worker_active_requests"))
                    .as("each worker's load")
                    .isSubsetOf(0.0);
            assertThat(metrics.values("warmpath_open_streams")).as("streams").containsOnly(0.0);
            assertThat(metrics.values("warmpath_request_bytes_held"))
                    .as("bytes held")
                    .containsOnly(0.0);
        });
    }

    public void awaitOpenStreams(int count) throws Exception {
        eventually(() ->
                assertThat(metrics().sum("warmpath_open_streams")).as("streams").isEqualTo(count));
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Sends a signal, such as STOP or CONT. */
    public void signal(String name) throws Exception {
        Jar.finish(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()))
                .ok();
    }

    /** Sends SIGTERM. */
    public void terminate() {
        process.destroy();
    }

    /** Sends SIGKILL, and waits for the end. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
