package io.warmpath.prompt.json;

import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A JSON object in key order. The typed getters treat a value of another type as absent. */
public final class JsonObject extends LinkedHashMap<String, @Nullable Object> {
    private static final long serialVersionUID = 1L;

    public JsonObject() {
        super(8);
    }

    public static JsonObject of(String key, @Nullable Object value) {
        return new JsonObject().with(key, value);
    }

    public JsonObject copy() {
        JsonObject copy = new JsonObject();
        copy.putAll(this);
        return copy;
    }

    /** Sets a key of this object, and returns it. */
    public JsonObject with(String key, @Nullable Object value) {
        put(key, value);
        return this;
    }

    /** Sets a key of this object unless the value is null, and returns it. */
    public JsonObject withOptional(String key, @Nullable Object value) {
        return value == null ? this : with(key, value);
    }

    /** Whether the key is present and not null. */
    public boolean has(String key) {
        return get(key) != null;
    }

    public @Nullable String string(String key) {
        return get(key) instanceof String string ? string : null;
    }

    public String string(String key, String otherwise) {
        return get(key) instanceof String string ? string : otherwise;
    }

    public boolean flag(String key, boolean otherwise) {
        return get(key) instanceof Boolean flag ? flag : otherwise;
    }

    /** The list under the key, or an empty one. */
    public List<?> list(String key) {
        return get(key) instanceof List<?> list ? list : List.of();
    }

    /** The object under the key, or a new empty one. */
    public JsonObject object(String key) {
        return get(key) instanceof JsonObject object ? object : new JsonObject();
    }
}
