package io.warmpath.engine.sglang;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Messages;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tool definitions as SGLang hands them to a template. */
final class SglangTools {
    private static final List<String> FUNCTION_FIELDS =
            List.of("description", "name", "parameters", "strict", "defer_loading");

    private SglangTools() {}

    /** The tools that {@code tool_choice} leaves; null for none. */
    static @Nullable List<JsonObject> shown(JsonObject request, boolean validated) {
        if ("none".equals(request.get("tool_choice"))) {
            return null;
        }
        List<JsonObject> tools = declared(request, validated);
        String chosen = request.object("tool_choice").object("function").string("name");
        if (chosen != null) {
            tools.removeIf(tool -> !chosen.equals(tool.object("function").get("name")));
        }
        return tools.isEmpty() ? null : tools;
    }

    /** @param validated whether the request passes through the chat API's checks, which repair schemas */
    static List<JsonObject> declared(JsonObject owner, boolean validated) {
        List<JsonObject> tools = Messages.objects(owner, "tools");
        tools.replaceAll(tool -> JsonObject.of("type", tool.string("type", "function"))
                .with("function", function(tool, validated))
                .withOptional("defer_loading", tool.get("defer_loading")));
        return tools;
    }

    /** The client's keys keep their order, and the missing ones follow. */
    private static JsonObject function(JsonObject tool, boolean validated) {
        JsonObject function = tool.object("function").copy();
        function.keySet().retainAll(FUNCTION_FIELDS);
        FUNCTION_FIELDS.forEach(field -> function.putIfAbsent(field, null));
        function.put("name", Messages.required(function, "name"));
        if (validated && SchemaTypes.standardized(function.get("parameters")) instanceof JsonObject schema) {
            function.put("parameters", Subschemas.hoisted(schema));
        }
        function.putIfAbsent("defer_loading", tool.get("defer_loading"));
        function.remove("strict", null);
        function.remove("defer_loading", null);
        return function;
    }
}
