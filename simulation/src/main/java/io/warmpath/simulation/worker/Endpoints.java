package io.warmpath.simulation.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.warmpath.prompt.render.RequestFormat;
import java.io.IOException;

/** A worker's HTTP paths. Thread-safe. */
final class Endpoints implements HttpHandler {
    private final String name;
    private final WorkerOptions options;
    private final RealTimeEngine engine;
    private final Prompts prompts;
    private final Completions completions;

    Endpoints(String name, WorkerOptions options, RealTimeEngine engine) {
        this.name = name;
        this.options = options;
        this.engine = engine;
        this.prompts = new Prompts(options.model(), options.encoder());
        this.completions = new Completions(options, prompts, engine);
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        exchange.getResponseHeaders().set(SimulatedWorker.NAME_HEADER, name);
        try {
            dispatch(exchange);
        } catch (ApiError e) {
            e.send(exchange);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the worker is closing", e);
        }
        // Not on failure: the server then drops the connection, so a cut stream does not look complete.
        exchange.close();
    }

    private void dispatch(HttpExchange exchange) throws ApiError, IOException, InterruptedException {
        switch (exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath()) {
            case "POST /v1/chat/completions" -> completions.serve(RequestFormat.CHAT, exchange);
            case "POST /v1/completions" -> completions.serve(RequestFormat.COMPLETIONS, exchange);
            case "POST /v1/chat/completions/render" -> Json.send(exchange, 200, render(RequestFormat.CHAT, exchange));
            case "POST /v1/completions/render" -> {
                ObjectNode rendered = render(RequestFormat.COMPLETIONS, exchange);
                Json.send(exchange, 200, rendered.arrayNode().add(rendered));
            }
            case "POST /tokenize" -> Json.send(exchange, 200, tokenize(Json.receive(exchange)));
            case "GET /v1/models" -> Json.send(exchange, 200, models());
            case "GET /metrics" -> sendMetrics(exchange);
            case "GET /health" -> exchange.sendResponseHeaders(200, -1);
            default -> Json.send(exchange, 404, Json.object().put("detail", "Not Found"));
        }
    }

    private ObjectNode render(RequestFormat format, HttpExchange exchange) throws ApiError, IOException {
        int[] ids = prompts.read(format, Json.receive(exchange)).ids();
        return Json.object().put("model", options.model()).set("token_ids", Json.array(ids));
    }

    private ObjectNode tokenize(byte[] body) throws ApiError {
        RequestFormat format = Json.parse(body).has("messages") ? RequestFormat.CHAT : RequestFormat.COMPLETIONS;
        int[] ids = prompts.read(format, body).ids();
        return Json.object()
                .put("count", ids.length)
                .put("max_model_len", options.engine().contextTokens())
                .set("tokens", Json.array(ids));
    }

    private ObjectNode models() {
        ObjectNode list = Json.object().put("object", "list");
        list.putArray("data")
                .addObject()
                .put("id", options.model())
                .put("object", "model")
                .put("owned_by", "vllm")
                .put("root", options.root())
                .putNull("parent")
                .put("max_model_len", options.engine().contextTokens());
        return list;
    }

    private void sendMetrics(HttpExchange exchange) throws IOException {
        byte[] page = MetricsPage.of(options.model(), options.engine(), engine.stats())
                .getBytes(UTF_8);
        exchange.getResponseHeaders().set("content-type", "text/plain; version=0.0.4; charset=utf-8");
        exchange.sendResponseHeaders(200, page.length);
        exchange.getResponseBody().write(page);
    }
}
