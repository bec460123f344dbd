package io.warmpath.engine.vllm;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.AnthropicBlocks;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** vLLM's conversion of Anthropic's {@code /v1/messages} to a chat request. */
final class VllmAnthropic {
    private final List<JsonObject> messages = new ArrayList<>();

    private VllmAnthropic() {}

    static JsonObject toChat(JsonObject body, boolean keepsLaterSystem) {
        VllmAnthropic converted = new VllmAnthropic();
        List<String> system = new ArrayList<>(
                body.get("system") instanceof String
                        ? AnthropicBlocks.texts(body, "system")
                        : systemTexts(body, "system"));
        for (JsonObject message : Messages.objects(body, "messages")) {
            if (!Messages.hasRole(message, "system")) {
                converted.add(message);
            } else if (!keepsLaterSystem) {
                system.addAll(systemTexts(message, "content"));
            } else if (!systemTexts(message, "content").isEmpty()) {
                converted.messages.add(Messages.of("system", Messages.join("", systemTexts(message, "content"))));
            }
        }
        if (!system.isEmpty()) {
            converted.messages.add(0, Messages.of("system", Messages.join("", system)));
        }
        return JsonObject.of("messages", converted.messages)
                .with("tools", tools(body))
                .with("reasoning_effort", body.object("output_config").get("effort"))
                .with("chat_template_kwargs", body.get("chat_template_kwargs"))
                .with("kv_transfer_params", body.get("kv_transfer_params"));
    }

    private static List<String> systemTexts(JsonObject owner, String field) {
        return AnthropicBlocks.texts(owner, field).stream()
                .filter(text -> !Messages.isBillingHeader(text))
                .toList();
    }

    private void add(JsonObject given) {
        String role = Messages.required(given, "role");
        if (given.get("content") instanceof String text) {
            messages.add(Messages.of(role, text));
            return;
        }
        AnthropicBlocks blocks = new AnthropicBlocks();
        for (JsonObject block : Messages.objects(given, "content")) {
            switch (block.string("type", "")) {
                case "text" -> {
                    if (!block.string("text", "").isEmpty()) {
                        blocks.parts.add(Messages.textPart(block.string("text", "")));
                    }
                }
                case "tool_result" -> {
                    if (role.equals("user")) {
                        addToolResult(block);
                    } else {
                        blocks.parts.add(Messages.textPart("Tool result: " + Messages.required(block, "content")));
                    }
                }
                case "redacted_thinking" -> {}
                default -> blocks.add(block);
            }
        }
        if (!blocks.parts.isEmpty() || !role.equals("user")) {
            messages.add(Messages.of(role, Messages.content(blocks.parts))
                    .with("reasoning", blocks.thoughts.isEmpty() ? null : Messages.join("", blocks.thoughts))
                    .with("tool_calls", blocks.calls));
        }
    }

    private void addToolResult(JsonObject block) {
        List<String> texts = new ArrayList<>();
        List<JsonObject> images = new ArrayList<>();
        List<JsonObject> references = new ArrayList<>();
        for (JsonObject item : Messages.parts(block, "content")) {
            switch (item.string("type", "")) {
                case "text" -> texts.add(item.string("text", ""));
                case "image" -> images.add(Messages.imagePart(item.get("source")));
                case "tool_reference" -> references.add(AnthropicBlocks.toolReference(item));
                default -> {}
            }
        }
        String callId = block.string("tool_use_id", "");
        messages.add(Messages.toolResult(callId, Messages.join("\n", texts)));
        if (!images.isEmpty()) {
            messages.add(Messages.of("user", images));
        }
        if (!references.isEmpty()) {
            messages.add(Messages.toolResult(callId, references));
        }
    }

    private static @Nullable List<JsonObject> tools(JsonObject body) {
        List<JsonObject> changes = Messages.objects(body, "messages").stream()
                .filter(message -> Messages.hasRole(message, "system"))
                .flatMap(message -> Messages.parts(message, "content").stream())
                .filter(block -> Messages.hasType(block, "tool_addition") || Messages.hasType(block, "tool_removal"))
                .toList();
        if (changes.isEmpty() && !body.has("tools")) {
            return null;
        }
        List<JsonObject> declared = Messages.objects(body, "tools");
        return (changes.isEmpty() ? declared : changed(declared, changes))
                .stream()
                        .map(tool -> Messages.tool(tool.copy().with("parameters", AnthropicBlocks.parameters(tool))))
                        .toList();
    }

    /** The tools that are left after system messages have added and withdrawn some. */
    private static List<JsonObject> changed(List<JsonObject> declared, List<JsonObject> changes) {
        Map<String, JsonObject> tools = new LinkedHashMap<>();
        declared.forEach(tool -> tools.put(Messages.required(tool, "name"), tool));
        Set<String> removed = new HashSet<>();
        for (JsonObject block : changes) {
            JsonObject change = block.object("tool");
            boolean defines = change.has("definition");
            String name = Messages.required(defines ? change.object("definition") : change, "name");
            JsonObject tool = defines ? change.object("definition") : tools.get(name);
            if (tool == null) {
                throw new RejectedRequestException("tool " + name + " is not declared");
            } else if (Messages.hasType(block, "tool_removal")) {
                removed.add(name);
            } else {
                tools.put(
                        name,
                        defines || !tool.has("defer_loading")
                                ? tool
                                : tool.copy().with("defer_loading", null));
                removed.remove(name);
            }
        }
        tools.keySet().removeAll(removed);
        return List.copyOf(tools.values());
    }
}
