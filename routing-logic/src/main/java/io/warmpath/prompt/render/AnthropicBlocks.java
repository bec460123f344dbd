package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.List;

/** What both engines make of the parts of a {@code /v1/messages} request. */
public final class AnthropicBlocks {
    private AnthropicBlocks() {}

    /** The non-empty texts of a field that is a string or a list of blocks. */
    public static List<String> texts(JsonObject owner, String field) {
        return Messages.nonEmpty(Messages.texts(Messages.parts(owner, field)));
    }

    public static JsonObject toolCall(JsonObject block) {
        return Messages.toolCall(block.string("id", ""), block.string("name", ""), block.object("input"));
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

    public static RejectedRequestException unsupported(JsonObject block) {
        return new RejectedRequestException("unsupported content block type: " + block.string("type", "none"));
    }
}
