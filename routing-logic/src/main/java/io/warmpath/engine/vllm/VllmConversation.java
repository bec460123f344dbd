package io.warmpath.engine.vllm;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Media;
import io.warmpath.prompt.render.MediaItems;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.ToolArguments;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The messages of one chat request as vLLM hands them to a template. Not thread-safe. */
final class VllmConversation {
    /** Any other field of a text part reaches the template. */
    private static final Set<String> KNOWN_PART_FIELDS =
            Set.of("type", "text", "refusal", "thinking", "closed", "name", "data", "uuid");

    private final boolean keepsParts;
    private final boolean knowsDeveloperRole;
    private final MediaItems media;
    private final boolean validated;
    private final ToolArguments arguments = new ToolArguments();

    /** @param validated whether the messages pass through the chat schema, which reorders a tool call's keys */
    VllmConversation(boolean keepsParts, boolean knowsDeveloperRole, MediaItems media, boolean validated) {
        this.keepsParts = keepsParts;
        this.knowsDeveloperRole = knowsDeveloperRole;
        this.media = media;
        this.validated = validated;
    }

    static boolean hasMedia(JsonObject request) {
        return Messages.objects(request, "messages").stream()
                .flatMap(message -> Messages.parts(message, "content").stream())
                .anyMatch(part -> Media.modality(part) != null);
    }

    List<JsonObject> of(JsonObject request) {
        List<JsonObject> messages = Messages.objects(request, "messages");
        messages.replaceAll(this::message);
        if (knowsDeveloperRole) {
            return messages;
        }
        boolean demoted = false;
        for (JsonObject message : messages) {
            if (Messages.hasRole(message, "developer")) {
                message.with("role", "system").remove("tools");
                demoted = true;
            }
        }
        return demoted ? withOneSystemMessage(messages) : messages;
    }

    private JsonObject message(JsonObject given) {
        String role = Messages.required(given, "role");
        JsonObject message = Messages.of(role, content(given, role));
        if (role.equals("assistant")) {
            List<JsonObject> calls = Messages.objects(given, "tool_calls");
            calls.replaceAll(this::toolCall);
            Object reasoning = given.get(given.has("reasoning") || !validated ? "reasoning" : "reasoning_content");
            message.withOptional("tool_calls", calls.isEmpty() ? null : calls)
                    .withOptional("reasoning", reasoning)
                    .withOptional("reasoning_content", reasoning);
        } else if (role.equals("tool") && given.containsKey("tool_call_id")) {
            message.put("tool_call_id", given.get("tool_call_id"));
        }
        message.withOptional("name", given.string("name")).withOptional("task", given.string("task"));
        return role.equals("developer") ? message.with("tools", given.get("tools")) : message;
    }

    private Object content(JsonObject message, String role) {
        if (message.get("content") instanceof String text && !keepsParts) {
            return role.equals("system") ? Messages.withoutBillingHeader(text) : text;
        }
        List<JsonObject> parts = new ArrayList<>();
        List<String> placeholders = new ArrayList<>();
        for (JsonObject given : Messages.parts(message, "content")) {
            String modality = Media.modality(given);
            if (modality == null) {
                addTextualPart(given, role, parts);
            } else if (keepsParts) {
                parts.add(media.part(given, modality));
            } else {
                placeholders.add(media.text(given));
            }
        }
        if (!keepsParts) {
            // Placeholders go in front of the text, wherever their items stood.
            parts.forEach(part -> placeholders.add(part.string("text", part.string("name", ""))));
            return Messages.join("\n", Messages.nonEmpty(placeholders));
        }
        boolean plainResult = role.equals("tool") && parts.stream().allMatch(part -> Messages.hasType(part, "text"));
        return plainResult ? Messages.join("\n", Messages.texts(parts)) : parts;
    }

    private static void addTextualPart(JsonObject given, String role, List<JsonObject> parts) {
        String type = Messages.required(given, "type");
        if (type.equals("tool_reference")) {
            parts.add(JsonObject.of("type", type).with("name", Messages.required(given, "name")));
            return;
        }
        String text = given.string(
                switch (type) {
                    case "text", "input_text", "output_text" -> "text";
                    case "thinking", "refusal" -> type;
                    default -> throw new RejectedRequestException("unsupported content part type: " + type);
                });
        if (text != null && role.equals("system") && type.equals("text") && Messages.isBillingHeader(text)) {
            text = Messages.withoutBillingHeader(text);
            text = text.isEmpty() ? null : text;
        }
        if (text != null) {
            JsonObject part = Messages.textPart(text);
            given.forEach((field, value) -> {
                if (!KNOWN_PART_FIELDS.contains(field)) {
                    part.put(field, value);
                }
            });
            parts.add(part);
        }
    }

    private JsonObject toolCall(JsonObject given) {
        if (!(given.get("function") instanceof JsonObject function)) {
            throw new RejectedRequestException("a tool call must have a function");
        }
        return inSchemaOrder(given, "id", "function", "type")
                .with(
                        "function",
                        inSchemaOrder(function, "arguments", "name")
                                .with("arguments", arguments.parseOrEmpty(function.get("arguments"))));
    }

    private JsonObject inSchemaOrder(JsonObject given, String... fields) {
        JsonObject ordered = new JsonObject();
        for (String field : fields) {
            ordered.withOptional(field, validated ? given.get(field) : null);
        }
        ordered.putAll(given);
        return ordered;
    }

    private static List<JsonObject> withOneSystemMessage(List<JsonObject> messages) {
        if (messages.stream().skip(1).noneMatch(message -> Messages.hasRole(message, "system"))) {
            return messages;
        }
        List<String> texts = new ArrayList<>();
        List<JsonObject> merged = new ArrayList<>();
        for (JsonObject message : messages) {
            if (Messages.hasRole(message, "system")) {
                texts.add(Messages.join("\n", Messages.texts(Messages.parts(message, "content"))));
            } else {
                merged.add(message);
            }
        }
        merged.add(0, Messages.of("system", Messages.join("\n\n", Messages.nonEmpty(texts))));
        return merged;
    }
}
