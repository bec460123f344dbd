package io.warmpath.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.prometheus.client.Collector.MetricFamilySamples;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.exporter.common.TextFormat;
import java.io.IOException;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;

/** Serves metrics and readiness to anyone, and the status page and explanations to those who may see them. */
public final class StatusListener implements AutoCloseable {

    /** What is served. */
    public record Pages(
            CollectorRegistry registry,
            BooleanSupplier ready,
            StatusAccess access,
            StatusPage status,
            Explanations explanations) {}

    private final Pages pages;
    private final HttpServer server;
    private final EvictingExecutor threads = new EvictingExecutor();

    public StatusListener(InetSocketAddress address, Pages pages) throws IOException {
        this.pages = pages;
        try {
            server = HttpServer.create(address, 0);
        } catch (IOException e) {
            throw new IOException("cannot listen for metrics on port " + address.getPort() + ": " + e.getMessage(), e);
        }
        server.createContext("/", exchange -> {
            try (exchange) {
                send(exchange, answer(exchange));
            }
        });
        server.setExecutor(threads);
        server.start();
    }

    public InetSocketAddress address() {
        return server.getAddress();
    }

    private Answer answer(HttpExchange exchange) throws IOException {
        return switch (exchange.getRequestURI().getPath()) {
            case "/metrics" -> new Answer(200, TextFormat.CONTENT_TYPE_004, metrics());
            case "/ready" -> pages.ready().getAsBoolean() ? Answer.text(200, "ready") : Answer.text(503, "not ready");
            case "/" ->
                isAuthorized(exchange)
                        ? pages.status()
                                .render(queryOf(exchange)
                                        .getOrDefault("find", "")
                                        .strip())
                        : unauthorized(exchange);
            case "/explain" -> isAuthorized(exchange) ? explain(exchange) : unauthorized(exchange);
            default -> Answer.text(404, "Try /, /metrics or /ready.");
        };
    }

    private boolean isAuthorized(HttpExchange exchange) {
        return pages.access()
                .allows(
                        exchange.getRemoteAddress().getAddress(),
                        exchange.getLocalAddress().getAddress(),
                        exchange.getRequestHeaders().getFirst("host"),
                        exchange.getRequestHeaders().getFirst("authorization"));
    }

    private static Answer unauthorized(HttpExchange exchange) {
        exchange.getResponseHeaders().set("www-authenticate", "Basic realm=\"Warmpath\"");
        return Answer.text(401, "Off loopback, this needs the server's " + StatusAccess.TOKEN_VARIABLE + ".");
    }

    private static Map<String, String> queryOf(HttpExchange exchange) {
        Map<String, String> query = new HashMap<>();
        for (String pair : Splitter.on('&')
                .split(Strings.nullToEmpty(exchange.getRequestURI().getRawQuery()))) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                query.put(pair.substring(0, equals), URLDecoder.decode(pair.substring(equals + 1), UTF_8));
            }
        }
        return query;
    }

    private Answer explain(HttpExchange exchange) throws IOException {
        Map<String, String> query = queryOf(exchange);
        if (query.containsKey("status")) {
            return pages.explanations().ofStatus();
        }
        return exchange.getRequestMethod().equals("POST")
                ? pages.explanations().ofRequest(query, exchange.getRequestBody())
                : pages.explanations().ofPast(query.getOrDefault("id", ""));
    }

    /** One at a time, since a large fleet's page takes megabytes to make. */
    private synchronized String metrics() throws IOException {
        List<MetricFamilySamples> families = Collections.list(pages.registry().metricFamilySamples()).stream()
                .map(family -> family.filter(name -> !name.endsWith("_created")))
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing(family -> family.name))
                .toList();
        StringWriter text = new StringWriter();
        TextFormat.write004(text, Collections.enumeration(families));
        return text.toString();
    }

    private static void send(HttpExchange exchange, Answer answer) throws IOException {
        byte[] body = exchange.getRequestMethod().equals("HEAD")
                ? new byte[0]
                : answer.body().getBytes(UTF_8);
        exchange.getResponseHeaders().set("content-type", answer.contentType());
        exchange.getResponseHeaders().set("content-security-policy", StatusPage.SECURITY_POLICY);
        exchange.getResponseHeaders().set("x-content-type-options", "nosniff");
        exchange.getResponseHeaders().set("cache-control", "no-store");
        exchange.sendResponseHeaders(answer.status(), body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        server.stop(0);
        threads.close();
    }
}
