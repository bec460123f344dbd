package io.warmpath.server.engine;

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

/** A worker that answers each path with what the test has put there, and any other with 404. */
final class PageServer implements AutoCloseable {
    private record Page(int status, String body) {}

    final List<String> asked = new CopyOnWriteArrayList<>();
    volatile String requiredKey;

    private final Map<String, Page> pages = new ConcurrentHashMap<>();
    private HttpServer server;

    PageServer() throws IOException {
        listen(0);
        put("/health", 200, "");
    }

    void listen(int port) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        server.createContext("/", this::answer);
        server.start();
    }

    void put(String path, int status, String body) {
        pages.put(path, new Page(status, body));
    }

    int port() {
        return server.getAddress().getPort();
    }

    String address() {
        return "127.0.0.1:" + port();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            asked.add(path);
            exchange.getRequestBody().readAllBytes();
            boolean allowed = requiredKey == null
                    || ("Bearer " + requiredKey)
                            .equals(exchange.getRequestHeaders().getFirst("authorization"));
            Page page = allowed ? pages.getOrDefault(path, new Page(404, "")) : new Page(401, "");
            exchange.sendResponseHeaders(page.status(), 0);
            exchange.getResponseBody().write(page.body().getBytes(UTF_8));
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
