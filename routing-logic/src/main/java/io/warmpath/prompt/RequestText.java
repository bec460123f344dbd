package io.warmpath.prompt;

import java.nio.ByteBuffer;
import io.warmpath.prompt.json.JsonObject;
import java.util.List;
import io.warmpath.prompt.dialect.Media;
import org.jspecify.annotations.Nullable;

/**
 * Lays a request out as bytes for routing without a tokenizer: tools, then each turn's role and text.
 * A later turn of a conversation extends the bytes of an earlier one, so whatever clients change in old
 * turns without changing the prompt is left out.
 */
final class RequestText {
    /** Begins a system block that Anthropic's clients change on every request, and the engines drop. */
    private static final String BILLING_HEADER = "x-anthropic-billing-header";

    private static final List<String> SETTINGS = List.of("tools", "documents", "chat_template", "chat_template_kwargs");
    private static final List<String> TURN_FIELDS = List.of(
            "role", "name", "reasoning", "reasoning_content", "summary", "thinking", "content", "text", "output");
    private static final List<String> CALL_FIELDS = List.of("tool_calls", "function", "arguments", "input");

    private final Utf8Buffer out;

    private RequestText(int sizeHint) {
        out = new Utf8Buffer(sizeHint);
    }

    /** Null when the request has nothing that its API takes a prompt from. */
    static @Nullable ByteBuffer of(Api api, JsonObject body, int sizeHint) {
        boolean conversation =
                switch (api) {
                    case CHAT, MESSAGES, RESPONSES -> true;
                    case EMBEDDINGS -> body.has("messages");
                    case COMPLETIONS, GENERATE -> false;
                };
        Object prompt = body.get(
                switch (api) {
                    case CHAT, MESSAGES -> "messages";
                    case RESPONSES -> "input";
                    case EMBEDDINGS -> conversation ? "messages" : "input";
                    case COMPLETIONS -> "prompt";
                    case GENERATE -> body.has("input_ids") ? "input_ids" : "text";
                });
        if (!(prompt instanceof String || prompt instanceof List)) {
            return null;
        }
        RequestText text = new RequestText(sizeHint);
        if (conversation) {
            SETTINGS.forEach(key -> text.data(body.get(key)));
            text.turns(body.get(api == Api.RESPONSES ? "instructions" : "system"));
            text.turns(prompt instanceof String ? JsonObject.of("role", "user").with("content", prompt) : prompt);
        } else {
            for (String key : List.of("image_data", "audio_data", "video_data")) {
                if (body.has(key)) {
                    text.media(body.get(key));
                }
            }
            text.sequences(prompt);
        }
        return ByteBuffer.wrap(text.out.array(), 0, text.out.size());
    }

    private void sequences(@Nullable Object value) {
        if (value instanceof String string) {
            out.append(string);
        } else if (value instanceof Long id) {
            out.appendInt(id.intValue());
        } else if (value instanceof List<?> list) {
            list.forEach(this::sequences);
        } else if (value != null) {
            media(value);
        }
    }

    /** A string and a list of one text part give the same bytes, as clients switch between the two. */
    private void turns(@Nullable Object value) {
        if (value instanceof String string) {
            line(string.startsWith(BILLING_HEADER) ? afterFirstLine(string) : string);
        } else if (value instanceof List<?> list) {
            list.forEach(this::turns);
        } else if (value instanceof JsonObject item && Media.modality(item) != null) {
            media(item);
        } else if (value instanceof JsonObject item) {
            TURN_FIELDS.forEach(key -> turns(item.get(key)));
            CALL_FIELDS.forEach(key -> data(item.get(key)));
        }
    }

    private void data(@Nullable Object value) {
        if (value instanceof JsonObject object) {
            object.forEach((key, field) -> {
                if (field != null && !key.equals("cache_control")) {
                    line(key);
                    data(field);
                }
            });
        } else if (value instanceof List<?> list) {
            list.forEach(this::data);
        } else if (value != null) {
            line(value.toString());
        }
    }

    private void media(@Nullable Object item) {
        line(Long.toHexString(Media.hash(item)));
    }

    private void line(String text) {
        if (!text.isEmpty()) {
            out.append(text);
            out.append("\n");
        }
    }

    private static String afterFirstLine(String text) {
        int end = text.indexOf('\n');
        return end < 0 ? "" : text.substring(end + 1);
    }
}
