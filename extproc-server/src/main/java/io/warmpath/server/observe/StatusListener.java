package io.warmpath.server.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.prometheus.client.Collector.MetricFamilySamples;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.exporter.common.TextFormat;
import io.warmpath.server.runtime.Threads;
import java.io.IOException;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Serves {@code /metrics} and {@code /ready}. */
public final class StatusListener implements AutoCloseable {
    private static final int THREADS = 4;
    private static final int MAX_WAITING = 64;

    private final CollectorRegistry registry;
    private final BooleanSupplier ready;
    private final HttpServer server;
    private final ExecutorService threads = new ThreadPoolExecutor(
            THREADS, THREADS, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(MAX_WAITING), Threads.named("status"));

    public StatusListener(InetSocketAddress address, CollectorRegistry registry, BooleanSupplier ready)
            throws IOException {
        this.registry = registry;
        this.ready = ready;
        try {
            server = HttpServer.create(address, 0);
        } catch (IOException e) {
            throw new IOException("cannot listen for metrics on port " + address.getPort() + ": " + e.getMessage(), e);
        }
        server.createContext("/", this::answer);
        server.setExecutor(threads);
        server.start();
    }

    public InetSocketAddress address() {
        return server.getAddress();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            switch (exchange.getRequestURI().getPath()) {
                case "/metrics" -> send(exchange, 200, metrics());
                case "/ready" -> {
                    boolean isReady = ready.getAsBoolean();
                    send(exchange, isReady ? 200 : 503, isReady ? "ready\n" : "not ready\n");
                }
                default -> send(exchange, 404, "Try /metrics or /ready.\n");
            }
        }
    }

    private String metrics() throws IOException {
        List<MetricFamilySamples> families = Collections.list(registry.metricFamilySamples()).stream()
                .map(family -> family.filter(name -> !name.endsWith("_created")))
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing(family -> family.name))
                .toList();
        StringWriter text = new StringWriter();
        TextFormat.write004(text, Collections.enumeration(families));
        return text.toString();
    }

    private static void send(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = exchange.getRequestMethod().equals("HEAD") ? new byte[0] : text.getBytes(UTF_8);
        exchange.getResponseHeaders().set("content-type", TextFormat.CONTENT_TYPE_004);
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
