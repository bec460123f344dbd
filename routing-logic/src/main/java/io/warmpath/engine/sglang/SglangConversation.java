package io.warmpath.engine.sglang;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.MediaItems;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.ToolArguments;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The messages of one chat request as SGLang hands them to a template. Not thread-safe. */
final class SglangConversation {
    private static final Set<String> OTHER_ROLES =
            Set.of("system", "assistant", "tool", "function", "developer", "latest_reminder", "root");

    private final boolean takesParts;
    private final MediaItems media;
    private final ToolArguments arguments = new ToolArguments();

    SglangConversation(boolean takesParts, MediaItems media) {
        this.takesParts = takesParts;
        this.media = media;
    }

    List<JsonObject> of(JsonObject request) {
        List<JsonObject> messages = Messages.objects(request, "messages");
        messages.replaceAll(this::message);
        return messages;
    }

    private JsonObject message(JsonObject given) {
        boolean user = Messages.hasRole(given, "user") && given.has("content");
        String role = Messages.required(given, "role").toLowerCase(Locale.ROOT);
        if (!user && !OTHER_ROLES.contains(role)) {
            throw new RejectedRequestException("a message with role " + role + " is unknown or lacks content");
        }
        List<String> thoughts = new ArrayList<>();
        Object content = given.get("content") instanceof String text ? text : content(given, role, thoughts);
        JsonObject message = Messages.of(role, content);
        if (user) {
            return movingPartsLast(message, given);
        }
        String reasoning = given.string("reasoning_content");
        if (reasoning == null && role.equals("assistant")) {
            reasoning = given.string("reasoning");
        }
        message.withOptional("tool_call_id", given.get("tool_call_id"))
                .withOptional("name", given.get("name"))
                .withOptional("phase", given.get("phase"))
                .withOptional("reasoning_content", reasoning)
                .withOptional("tool_calls", given.has("tool_calls") ? toolCalls(given) : null)
                .withOptional("tools", given.has("tools") ? SglangTools.declared(given, true) : null)
                .withOptional("prefix", given.get("prefix"));
        if (reasoning == null && !thoughts.isEmpty()) {
            message.put("reasoning_content", Messages.join("", thoughts));
        }
        return movingPartsLast(message, given);
    }

    /** Key order shows in a template that prints a whole message. */
    private JsonObject movingPartsLast(JsonObject message, JsonObject given) {
        return takesParts && given.get("content") instanceof List
                ? message.with("content", message.remove("content"))
                : message;
    }

    private Object content(JsonObject message, String role, List<String> thoughts) {
        List<JsonObject> parts = new ArrayList<>();
        for (JsonObject given : Messages.objects(message, "content")) {
            String type = given.string("type", "");
            switch (type) {
                case "text" -> parts.add(Messages.textPart(Messages.required(given, "text")));
                case "thinking", "reasoning" -> thoughts.add(given.string("thinking", given.string("text", "")));
                case "tool_reference" -> parts.add(JsonObject.of("type", type).with("name", given.get("name")));
                case "image_url", "audio_url", "input_audio", "video_url" -> {
                    if (takesParts) {
                        parts.add(media.part(given, type.replace("_url", "").replace("input_", "")));
                    }
                }
                default -> throw new RejectedRequestException("unsupported content part type: " + type);
            }
        }
        boolean plainResult = role.equals("tool") && parts.stream().allMatch(part -> Messages.hasType(part, "text"));
        return takesParts && message.has("content") && !plainResult ? parts : Messages.join(" ", Messages.texts(parts));
    }

    private List<JsonObject> toolCalls(JsonObject message) {
        List<JsonObject> calls = Messages.objects(message, "tool_calls");
        calls.replaceAll(call -> {
            JsonObject function = call.object("function");
            JsonObject parsed = arguments.parse(function.get("arguments"));
            if (parsed == null && function.has("arguments")) {
                throw new RejectedRequestException("a tool call's arguments must be a JSON object");
            }
            return JsonObject.of("id", call.get("id"))
                    .with("index", call.get("index"))
                    .with("type", "function")
                    .with(
                            "function",
                            JsonObject.of("name", Messages.required(function, "name"))
                                    .with("arguments", within64Bits(parsed)));
        });
        return calls;
    }

    /** SGLang's parser of arguments makes a float of any integer that 64 bits cannot hold. */
    private static @Nullable Object within64Bits(@Nullable Object value) {
        if (value instanceof BigInteger integer && (integer.signum() < 0 || integer.bitLength() > Long.SIZE)) {
            return integer.doubleValue();
        } else if (value instanceof List<?> list) {
            return list.stream().map(SglangConversation::within64Bits).toList();
        } else if (value instanceof JsonObject object) {
            JsonObject copy = object.copy();
            copy.replaceAll((key, field) -> within64Bits(field));
            return copy;
        }
        return value;
    }
}
