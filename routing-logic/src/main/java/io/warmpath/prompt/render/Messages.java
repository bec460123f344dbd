package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds and reads the pieces of OpenAI chat messages, the form that every other API is converted to. */
public final class Messages {
    /** Begins a system block that Anthropic's clients change on every request. */
    private static final String BILLING_HEADER = "x-anthropic-billing-header";

    private Messages() {}

    public static JsonObject of(String role, @Nullable Object content) {
        return JsonObject.of("role", role).with("content", content);
    }

    public static JsonObject toolResult(@Nullable Object callId, @Nullable Object content) {
        return of("tool", content).with("tool_call_id", callId);
    }

    public static JsonObject textPart(String text) {
        return JsonObject.of("type", "text").with("text", text);
    }

    public static JsonObject imagePart(@Nullable Object source) {
        return JsonObject.of("type", "image_url").with("image_url", source);
    }

    public static JsonObject toolCall(@Nullable Object id, @Nullable Object name, @Nullable Object arguments) {
        return JsonObject.of("id", id)
                .with("function", JsonObject.of("name", name).with("arguments", arguments))
                .with("type", "function");
    }

    public static JsonObject tool(JsonObject function) {
        return JsonObject.of("type", "function").with("function", function);
    }

    /** A lone text part becomes its string, and no parts become null. */
    public static @Nullable Object content(List<JsonObject> parts) {
        if (parts.isEmpty()) {
            return null;
        }
        return parts.size() == 1 && hasType(parts.get(0), "text") ? parts.get(0).get("text") : parts;
    }

    /** Under either of its names; empty if there is none. */
    public static String reasoningOf(JsonObject message) {
        return message.string("reasoning", message.string("reasoning_content", ""));
    }

    public static boolean hasRole(JsonObject message, String role) {
        return role.equals(message.get("role"));
    }

    public static boolean hasType(JsonObject part, String type) {
        return type.equals(part.get("type"));
    }

    /** The list of objects in a field; empty if the field is null or absent. */
    public static List<JsonObject> objects(JsonObject owner, String field) {
        if (owner.has(field) && !(owner.get(field) instanceof List)) {
            throw new RejectedRequestException(field + " must be a list");
        }
        List<JsonObject> objects = new ArrayList<>(owner.list(field).size());
        for (Object element : owner.list(field)) {
            if (!(element instanceof JsonObject object)) {
                throw new RejectedRequestException(field + " must hold only objects");
            }
            objects.add(object);
        }
        return objects;
    }

    /** A field that is a string or a list of parts and strings, as parts. */
    public static List<JsonObject> parts(JsonObject owner, String field) {
        if (owner.get(field) instanceof String text) {
            return List.of(textPart(text));
        } else if (owner.has(field) && !(owner.get(field) instanceof List)) {
            throw new RejectedRequestException(field + " must be a string or a list");
        }
        List<JsonObject> parts = new ArrayList<>();
        for (Object element : owner.list(field)) {
            if (element instanceof String text) {
                parts.add(textPart(text));
            } else if (element instanceof JsonObject part) {
                parts.add(part);
            } else {
                throw new RejectedRequestException(field + " must hold only strings and objects");
            }
        }
        return parts;
    }

    /** The {@code text} of each part that has one. */
    public static List<String> texts(List<JsonObject> parts) {
        List<String> texts = new ArrayList<>(parts.size());
        for (JsonObject part : parts) {
            if (part.get("text") instanceof String text) {
                texts.add(text);
            }
        }
        return texts;
    }

    /** Like {@link String#join}, but a lone text, which may be long, is not copied. */
    public static String join(String separator, List<String> texts) {
        return texts.size() == 1 ? texts.get(0) : String.join(separator, texts);
    }

    public static List<String> nonEmpty(List<String> texts) {
        return texts.contains("")
                ? texts.stream().filter(text -> !text.isEmpty()).toList()
                : texts;
    }

    public static String required(JsonObject owner, String field) {
        String value = owner.string(field);
        if (value == null) {
            throw new RejectedRequestException(field + " must be a string");
        }
        return value;
    }

    public static boolean isBillingHeader(String text) {
        return text.startsWith(BILLING_HEADER);
    }

    public static String withoutBillingHeader(String text) {
        if (!isBillingHeader(text)) {
            return text;
        }
        int end = text.indexOf('\n');
        return end < 0 ? "" : text.substring(end + 1);
    }
}
