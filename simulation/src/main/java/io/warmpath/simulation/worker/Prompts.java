package io.warmpath.simulation.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.RequestFormat;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Turns request bodies for one model into tokens, or refuses them. Thread-safe. */
record Prompts(String model, PromptEncoder encoder) {
    /** Of a batch of prompts, only the first is kept. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Tokens(int[] ids, @Nullable String salt) {}

    Tokens read(RequestFormat format, byte[] body) throws ApiError {
        try {
            ParsedRequest request = ParsedRequest.parse(format, body, 0, body.length);
            if (request.model() != null && !model.equals(request.model())) {
                throw new ApiError(404, "NotFoundError", "The model `" + request.model() + "` does not exist.");
            }
            Prompt prompt =
                    encoder.encode(request, Engines.VLLM, ZonedDateTime.now(ZoneId.systemDefault()), () -> false);
            return new Tokens(Arrays.copyOf(prompt.ids(), prompt.length()), Engines.VLLM.cacheSalt(request));
        } catch (UnreadableRequestException e) {
            throw ApiError.badRequest(String.valueOf(e.getMessage()));
        }
    }

    int lastTokenOf(String word) {
        String body = Json.object()
                .put("prompt", word)
                .put("add_special_tokens", false)
                .toString();
        try {
            int[] ids = read(RequestFormat.COMPLETIONS, body.getBytes(UTF_8)).ids();
            return ids[ids.length - 1];
        } catch (ApiError e) {
            throw new IllegalStateException("the tokenizer refused a plain word", e);
        }
    }
}
