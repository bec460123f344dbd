package io.warmpath.simulation.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Sequence;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Serves chat and text completions. The reply repeats one sentence, a word for each token, up to {@code max_tokens}.
 * Its tokens are the tokenizer's own, so a client that sends the reply back hits the blocks that it filled.
 * Thread-safe; a request keeps its thread until it ends.
 */
final class Completions {
    private static final List<String> REPLY =
            List.of(" This", " reply", " comes", " from", " a", " simulated", " worker", ".");
    private static final int DEFAULT_OUTPUT_TOKENS = 16;

    /** A decode worker takes the time that a transfer would, but contacts no other worker. */
    private static final String TRANSFER = "kv_transfer_params";

    private final WorkerOptions options;
    private final Prompts prompts;
    private final RealTimeEngine engine;
    private final int[] replyIds;

    Completions(WorkerOptions options, Prompts prompts, RealTimeEngine engine) {
        this.options = options;
        this.prompts = prompts;
        this.engine = engine;
        this.replyIds = REPLY.stream().mapToInt(prompts::lastTokenOf).toArray();
    }

    void serve(RequestFormat format, HttpExchange exchange) throws ApiError, IOException, InterruptedException {
        byte[] body = Json.receive(exchange);
        JsonNode request = Json.parse(body);
        Prompts.Tokens prompt = prompts.read(format, body);
        int outputTokens = outputTokens(request);
        requireFits(prompt.ids().length, outputTokens);

        Semaphore produced = new Semaphore(0);
        Sequence sequence =
                new Sequence(prompt.ids(), replyTokens(outputTokens), prompt.salt(), unused -> produced.release());
        JsonNode transfer = request.path(TRANSFER);
        if (transfer.path("do_remote_prefill").asBoolean()) {
            sequence.handedOver(EngineSpec.Link.DEFAULT);
        }
        ResponseBodies bodies = new ResponseBodies(format, options.model(), prompt.ids().length, outputTokens);
        engine.submit(sequence);
        try {
            if (request.path("stream").asBoolean()) {
                OutputStream out = openStream(exchange);
                for (int token = 0; token < outputTokens; token++) {
                    produced.acquire();
                    sendEvent(out, bodies.chunk(token, word(token)).toString());
                }
                if (request.at("/stream_options/include_usage").asBoolean()) {
                    sendEvent(out, bodies.usageChunk(sequence.cachedTokens()).toString());
                }
                sendEvent(out, "[DONE]");
            } else {
                produced.acquire(outputTokens);
                String text = IntStream.range(0, outputTokens)
                        .mapToObj(Completions::word)
                        .collect(Collectors.joining());
                ObjectNode whole = bodies.whole(text, sequence.cachedTokens());
                if (transfer.path("do_remote_decode").asBoolean()) {
                    whole.putObject(TRANSFER).put("do_remote_prefill", true).put("do_remote_decode", false);
                }
                Json.send(exchange, 200, whole);
            }
        } finally {
            engine.cancel(sequence);
        }
    }

    private static int outputTokens(JsonNode request) throws ApiError {
        for (String field : List.of("max_completion_tokens", "max_tokens")) {
            if (request.hasNonNull(field)) {
                JsonNode limit = request.path(field);
                if (!limit.isInt() || limit.intValue() < 1) {
                    throw ApiError.badRequest(field + " must be a whole number of at least 1.");
                }
                return limit.intValue();
            }
        }
        return DEFAULT_OUTPUT_TOKENS;
    }

    private void requireFits(int promptTokens, int outputTokens) throws ApiError {
        if (promptTokens == 0) {
            throw ApiError.badRequest("The prompt cannot be empty.");
        }
        long limit = options.engine().contextTokens();
        if ((long) promptTokens + outputTokens > limit) {
            throw ApiError.badRequest(
                    "This model's maximum context length is " + limit + " tokens, but the request has " + promptTokens
                            + " in its prompt and asks for " + outputTokens + " more.");
        }
    }

    private int[] replyTokens(int count) {
        return IntStream.range(0, count)
                .map(token -> replyIds[token % replyIds.length])
                .toArray();
    }

    private static String word(int token) {
        return REPLY.get(token % REPLY.size());
    }

    /** As in vLLM, the headers leave before prefill, so they say nothing of the first token. */
    private static OutputStream openStream(HttpExchange exchange) throws IOException {
        exchange.getResponseHeaders().set("content-type", "text/event-stream; charset=utf-8");
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().flush();
        return exchange.getResponseBody();
    }

    private static void sendEvent(OutputStream out, String data) throws IOException {
        out.write(("data: " + data + "\n\n").getBytes(UTF_8));
        out.flush();
    }
}
