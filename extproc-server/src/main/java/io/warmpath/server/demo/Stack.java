package io.warmpath.server.demo;

import io.warmpath.gateway.EnvoyBootstrap;
import io.warmpath.gateway.GatewayDescription;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.server.WarmpathServer;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ConfigReader;
import io.warmpath.simulation.worker.SimulatedWorker;
import io.warmpath.simulation.worker.WorkerOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Workers with empty caches behind an Envoy, all on loopback. What has been started ends on {@link #close}. */
final class Stack implements AutoCloseable {
    static final String MODEL = "demo";
    static final int WORKERS = 4;

    private static final Duration READY_PATIENCE = Duration.ofSeconds(60);

    /** A running Envoy, and where it takes chat requests. */
    record Gateway(EnvoyProcess envoy, URI chatUrl) {}

    private final Path envoyBinary;
    private final Path tokenizer;
    private final List<SimulatedWorker> workers = new ArrayList<>();
    private final Deque<Runnable> stops = new ArrayDeque<>();

    private List<SimulatedWorker> decoders = workers;

    Stack(Path envoyBinary, Path tokenizer) {
        this.envoyBinary = envoyBinary;
        this.tokenizer = tokenizer;
    }

    static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(Addresses.host("127.0.0.1"), port);
    }

    /** The workers share an encoder with each other, but not with Warmpath or with another stack. */
    void startWorkers() throws IOException {
        WorkerOptions options = WorkerOptions.of(MODEL, PromptEncoder.load(tokenizer, null))
                .withRoot(tokenizer.toAbsolutePath().toString());
        for (int i = 0; i < WORKERS; i++) {
            SimulatedWorker worker = SimulatedWorker.start(options);
            stops.push(worker::close);
            workers.add(worker);
        }
    }

    /** The first {@code prefillers} workers then only prefill. */
    WarmpathServer startWarmpath(int prefillers) throws IOException, InterruptedException {
        StringBuilder yaml = new StringBuilder("""
                server: {port: 0, health_port: 0, metrics_port: 0, drain_seconds: 2}
                routing: {decision_headers: true, prefill_exchange: %s}
                workers:
                """.formatted(prefillers > 0 ? "direct" : "sidecar"));
        decoders = List.copyOf(workers.subList(prefillers, WORKERS));
        for (SimulatedWorker worker : workers) {
            yaml.append("- {address: '" + worker.name() + "', kv_events: " + worker.eventPort() + ", kv_replay: "
                    + worker.replayPort() + (decoders.contains(worker) ? "" : ", role: prefill") + "}\n");
        }
        WarmpathServer warmpath = WarmpathServer.start(() -> ConfigReader.read(yaml.toString(), "demo.yaml"));
        stops.push(warmpath::close);
        if (!warmpath.awaitReady(READY_PATIENCE)) {
            throw new IOException("Warmpath was not ready after " + READY_PATIENCE.toSeconds() + " s");
        }
        return warmpath;
    }

    Gateway startRoundRobinEnvoy() throws IOException, InterruptedException {
        return startEnvoy(describe(0).roundRobin());
    }

    /** A port of 0 means any free one. */
    Gateway startEnvoy(WarmpathServer warmpath, int port) throws IOException, InterruptedException {
        return startEnvoy(describe(port)
                .withProcessor(
                        warmpath.extProcAddress(), warmpath.healthAddress().getPort()));
    }

    private Gateway startEnvoy(GatewayDescription gateway) throws IOException, InterruptedException {
        EnvoyProcess envoy = EnvoyProcess.start(envoyBinary, EnvoyBootstrap.yaml(gateway), gateway.listen());
        stops.push(envoy::close);
        return new Gateway(envoy, URI.create("http://" + Addresses.text(gateway.listen()) + "/v1/chat/completions"));
    }

    private GatewayDescription describe(int port) throws IOException {
        return GatewayDescription.of(
                decoders.stream().map(SimulatedWorker::address).toList(), loopback(port == 0 ? freePort() : port));
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(loopback(0));
            return socket.getLocalPort();
        }
    }

    @Override
    public void close() {
        while (!stops.isEmpty()) {
            stops.pop().run();
        }
    }
}
