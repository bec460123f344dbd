package io.warmpath.server.engine.hub;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A Hugging Face hub on the loopback interface, with one model. */
final class MockHub implements AutoCloseable {
    static final String MODEL = "acme/tiny";

    /** Replaces the normal answer for one file. */
    interface Answer {
        void send(HttpExchange exchange) throws IOException;
    }

    final Map<String, String> files = new ConcurrentHashMap<>();
    final Map<String, Answer> answers = new ConcurrentHashMap<>();
    /** Each request, as its method, file and credentials. */
    final List<String> requests = new CopyOnWriteArrayList<>();

    volatile String commit = "a".repeat(40);
    volatile String requiredToken;
    volatile String lastRevision;

    private final HttpServer server;

    MockHub() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/" + MODEL + "/resolve/", this::serve);
        server.start();
    }

    String endpoint() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    static Answer status(int status) {
        return exchange -> exchange.sendResponseHeaders(status, -1);
    }

    /** Sends the client to the same path at an endpoint. */
    static Answer redirectTo(String endpoint) {
        return exchange -> {
            exchange.getResponseHeaders().set("Location", endpoint + exchange.getRequestURI());
            exchange.sendResponseHeaders(302, -1);
        };
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String file = exchange.getRequestURI().getPath().split("/", 6)[5];
            lastRevision = exchange.getRequestMethod().equals("HEAD")
                    ? exchange.getRequestURI().getPath().split("/", 6)[4]
                    : lastRevision;
            String credentials = exchange.getRequestHeaders().getFirst("Authorization");
            requests.add(exchange.getRequestMethod() + " " + file + " " + credentials);
            exchange.getResponseHeaders().set("X-Repo-Commit", commit);
            if (requiredToken != null && !("Bearer " + requiredToken).equals(credentials)) {
                exchange.sendResponseHeaders(401, -1);
            } else if (answers.containsKey(file)) {
                answers.get(file).send(exchange);
            } else if (!files.containsKey(file)) {
                exchange.sendResponseHeaders(404, -1);
            } else if (exchange.getRequestMethod().equals("HEAD")) {
                exchange.sendResponseHeaders(200, -1);
            } else {
                byte[] content = files.get(file).getBytes(UTF_8);
                exchange.sendResponseHeaders(200, content.length);
                exchange.getResponseBody().write(content);
            }
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
