package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lays a request out as bytes for routing without a tokenizer: tools, then each turn's role and text.
 * A later turn of a conversation extends the bytes of an earlier one, so whatever clients change in old
 * turns without changing the prompt is left out.
 */
public final class RequestText {
    private static final List<String> SETTINGS = List.of("tools", "documents", "chat_template", "chat_template_kwargs");
    private static final List<String> TURN_FIELDS = List.of(
            "role", "name", "reasoning", "reasoning_content", "summary", "thinking", "content", "text", "output");
    private static final List<String> CALL_FIELDS = List.of("tool_calls", "function", "arguments", "input");

    private final Utf8Buffer out;

    private RequestText(int sizeHint) {
        out = new Utf8Buffer(sizeHint);
    }

    /** The text of a conversation: messages, or one string from the user, after the system prompt. */
    public static ByteBuffer ofConversation(JsonObject body, Object messages, int sizeHint) {
        RequestText text = new RequestText(sizeHint);
        SETTINGS.forEach(key -> text.data(body.get(key)));
        text.turns(body.get("instructions"));
        text.turns(body.get("system"));
        text.turns(messages instanceof String ? Messages.of("user", messages) : messages);
        return text.bytes();
    }

    /** The text of a bare prompt: a string, token ids, or a list of either. */
    public static ByteBuffer ofPrompt(JsonObject body, Object prompt, int sizeHint) {
        RequestText text = new RequestText(sizeHint);
        Media.besidePrompt(body).forEach(text::media);
        text.sequences(prompt);
        return text.bytes();
    }

    private ByteBuffer bytes() {
        return ByteBuffer.wrap(out.array(), 0, out.size());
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
            line(Messages.withoutBillingHeader(string));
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
}
