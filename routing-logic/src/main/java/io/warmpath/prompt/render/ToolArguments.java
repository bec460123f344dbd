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
        try {
            Object value = arguments instanceof String json ? JsonReader.read(json, allowance) : arguments;
            return value instanceof JsonObject object ? object : null;
        } catch (JsonException e) {
            if (e.isOverLimit()) {
                throw new RejectedRequestException("tool call arguments hold " + e.getMessage());
            }
            return null;
        }
    }

    public JsonObject parseOrEmpty(@Nullable Object arguments) {
        return Objects.requireNonNullElseGet(parse(arguments), JsonObject::new);
    }
}
