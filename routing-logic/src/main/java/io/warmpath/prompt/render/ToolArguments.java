package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonReader;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Parses the JSON inside one request's tool calls, all under one limit on values. Not thread-safe. */
public final class ToolArguments {
    private final JsonReader.Allowance allowance = new JsonReader.Allowance();

    /** The object that the arguments are or spell; null for anything else. */
    @Nullable
    public JsonObject parse(@Nullable Object arguments) {
        return (arguments instanceof String json ? valueOrText(json) : arguments) instanceof JsonObject object
                ? object
                : null;
    }

    /** The value that the text spells, or else the text. */
    public @Nullable Object valueOrText(String text) {
        try {
            return JsonReader.read(text, allowance);
        } catch (JsonException e) {
            if (e.isOverLimit()) {
                throw new RejectedRequestException("tool call arguments hold " + e.getMessage());
            }
            return text;
        }
    }

    public JsonObject parseOrEmpty(@Nullable Object arguments) {
        return Objects.requireNonNullElseGet(parse(arguments), JsonObject::new);
    }
}
