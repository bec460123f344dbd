package io.warmpath.simulation.worker;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.prompt.render.RequestFormat;
import java.time.Instant;
import java.util.UUID;

/** The OpenAI-shaped bodies of one response. Immutable. */
final class ResponseBodies {
    private final boolean chat;
    private final String id;
    private final long created = Instant.now().getEpochSecond();
    private final String model;
    private final int promptTokens;
    private final int outputTokens;

    ResponseBodies(RequestFormat format, String model, int promptTokens, int outputTokens) {
        this.chat = format == RequestFormat.CHAT;
        this.id = (chat ? "chatcmpl-" : "cmpl-") + UUID.randomUUID();
        this.model = model;
        this.promptTokens = promptTokens;
        this.outputTokens = outputTokens;
    }

    ObjectNode whole(String text, int cachedTokens) {
        ObjectNode body = envelope("chat.completion");
        ObjectNode choice = choice(body).put("finish_reason", "length");
        if (chat) {
            choice.putObject("message").put("role", "assistant").put("content", text);
        } else {
            choice.put("text", text);
        }
        return withUsage(body, cachedTokens);
    }

    ObjectNode chunk(int token, String text) {
        ObjectNode body = envelope("chat.completion.chunk");
        ObjectNode choice = choice(body).put("finish_reason", token == outputTokens - 1 ? "length" : null);
        if (chat) {
            ObjectNode delta = choice.putObject("delta");
            if (token == 0) {
                delta.put("role", "assistant");
            }
            delta.put("content", text);
        } else {
            choice.put("text", text);
        }
        return body;
    }

    ObjectNode usageChunk(int cachedTokens) {
        ObjectNode body = envelope("chat.completion.chunk");
        body.putArray("choices");
        return withUsage(body, cachedTokens);
    }

    private ObjectNode envelope(String chatObject) {
        return Json.object()
                .put("id", id)
                .put("object", chat ? chatObject : "text_completion")
                .put("created", created)
                .put("model", model);
    }

    private static ObjectNode choice(ObjectNode body) {
        return body.putArray("choices").addObject().put("index", 0);
    }

    private ObjectNode withUsage(ObjectNode body, int cachedTokens) {
        body.putObject("usage")
                .put("prompt_tokens", promptTokens)
                .put("total_tokens", promptTokens + outputTokens)
                .put("completion_tokens", outputTokens)
                .putObject("prompt_tokens_details")
                .put("cached_tokens", cachedTokens);
        return body;
    }
}
