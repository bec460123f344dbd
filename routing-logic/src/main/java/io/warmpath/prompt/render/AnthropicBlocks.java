package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.ArrayList;
import java.util.List;

/** The content blocks of one {@code /v1/messages} message, sorted as both engines sort them. Not thread-safe. */
public final class AnthropicBlocks {
    public final List<JsonObject> parts = new ArrayList<>();
    public final List<JsonObject> calls = new ArrayList<>();
    public final List<String> thoughts = new ArrayList<>();

    /** Adds a block of a message, of a type for which the engine has no rule of its own. */
    public void add(JsonObject block) {
        switch (block.string("type", "")) {
            case "image" -> parts.add(Messages.imagePart(block.get("source")));
            case "thinking" -> thoughts.add(block.string("thinking", ""));
            case "tool_use" ->
                calls.add(Messages.toolCall(block.string("id", ""), block.string("name", ""), block.object("input")));
            case "tool_reference" -> {}
            default ->
                throw new RejectedRequestException("unsupported content block type: " + block.string("type", "none"));
        }
    }

    /** The non-empty texts of a field that is a string or a list of blocks. */
    public static List<String> texts(JsonObject owner, String field) {
        return Messages.nonEmpty(Messages.texts(Messages.parts(owner, field)));
    }

    public static JsonObject toolReference(JsonObject block) {
        return JsonObject.of("type", "tool_reference")
                .with("name", block.string("tool_name", block.string("name", "")));
    }

    public static JsonObject parameters(JsonObject tool) {
        if (!(tool.get("input_schema") instanceof JsonObject schema)) {
            throw new RejectedRequestException("a tool must have an input_schema");
        }
        return schema.containsKey("type") ? schema : schema.copy().with("type", "object");
    }
}
