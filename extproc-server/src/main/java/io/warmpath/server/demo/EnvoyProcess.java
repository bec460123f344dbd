package io.warmpath.server.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** An Envoy child process, which ends on {@link #close} or when this JVM does. Thread-safe. */
public final class EnvoyProcess implements AutoCloseable {
    private static final Duration START_TIMEOUT = Duration.ofSeconds(60);
    private static final int POLL_MILLIS = 25;

    private final Path bootstrap;
    private final Path log;
    private final Process process;
    private final Thread exitHook = new Thread(this::stop, "envoy-stop");

    private EnvoyProcess(Path binary, String bootstrapYaml) throws IOException {
        bootstrap = Files.writeString(Files.createTempFile("warmpath-envoy-", ".yaml"), bootstrapYaml);
        log = Files.createTempFile("warmpath-envoy-", ".log");
        try {
            // Hot restart would make this Envoy contend with any other on the machine for shared memory.
            process = new ProcessBuilder(
                            binary.toString(),
                            "--config-path",
                            bootstrap.toString(),
                            "--disable-hot-restart",
                            "--concurrency",
                            "1",
                            "--log-level",
                            "warn")
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
        } catch (IOException e) {
            deleteFiles();
            throw e;
        }
    }

    /** Returns once Envoy accepts connections at {@code listen}, which must be a listener of the bootstrap. */
    public static EnvoyProcess start(Path binary, String bootstrapYaml, InetSocketAddress listen)
            throws IOException, InterruptedException {
        requireFree(listen);
        EnvoyProcess envoy = new EnvoyProcess(binary, bootstrapYaml);
        try {
            Runtime.getRuntime().addShutdownHook(envoy.exitHook);
            envoy.awaitListening(listen);
            return envoy;
        } catch (IOException | InterruptedException | RuntimeException e) {
            envoy.close();
            throw e;
        }
    }

    /** Envoy binds with SO_REUSEPORT, so it would quietly share a port with another Envoy. */
    static void requireFree(InetSocketAddress listen) throws IOException {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(listen);
        } catch (IOException e) {
            throw new IOException(
                    "cannot listen on " + listen.getHostString() + ":" + listen.getPort() + ": " + e.getMessage(), e);
        }
    }

    /** What Envoy has logged so far, at warning level and above. Only before {@link #close}. */
    public String log() throws IOException {
        return new String(Files.readAllBytes(log), UTF_8);
    }

    public long pid() {
        return process.pid();
    }

    /** Waits for Envoy to end, and returns its exit status. */
    public int awaitExit() throws InterruptedException {
        return process.waitFor();
    }

    @Override
    public void close() {
        stop();
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // The hook is running, and stopping twice is harmless.
        }
    }

    private void awaitListening(InetSocketAddress listen) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
        while (!accepts(listen)) {
            if (process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                throw new IOException("Envoy exited with status " + process.exitValue() + ". Its log:\n" + log());
            }
            if (System.nanoTime() - deadline > 0) {
                throw new IOException(
                        "Envoy was not listening after " + START_TIMEOUT.toSeconds() + " s. Its log:\n" + log());
            }
        }
    }

    private static boolean accepts(InetSocketAddress listen) {
        InetAddress host =
                listen.getAddress().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : listen.getAddress();
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(host, listen.getPort()), 1000);
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }

    /** Envoy keeps nothing worth a graceful exit, and a kill frees its port at once. */
    private void stop() {
        process.destroyForcibly().onExit().join();
        deleteFiles();
    }

    private void deleteFiles() {
        try {
            Files.deleteIfExists(bootstrap);
            Files.deleteIfExists(log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
