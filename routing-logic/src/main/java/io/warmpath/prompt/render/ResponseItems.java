package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.ArrayList;
import java.util.List;

/** What both engines make of the parts of a {@code /v1/responses} request. */
public final class ResponseItems {
    private ResponseItems() {}

    /** The instructions, as a system message, and the input items. */
    public static List<JsonObject> of(JsonObject body) {
        List<JsonObject> items = new ArrayList<>();
        if (!body.string("instructions", "").isEmpty()) {
            items.add(Messages.of("system", body.get("instructions")));
        }
        if (body.get("input") instanceof String text) {
            items.add(Messages.of("user", text));
        } else {
            items.addAll(Messages.objects(body, "input"));
        }
        return items;
    }

    /** A custom tool takes free text, which the model sees as a function's one argument. */
    public static JsonObject customToolParameters() {
        JsonObject input =
                JsonObject.of("type", "string").with("description", "The freeform text payload for this tool.");
        return JsonObject.of("type", "object")
                .with("properties", JsonObject.of("input", input))
                .with("required", List.of("input"))
                .with("additionalProperties", false);
    }

    public static JsonObject customToolArguments(JsonObject call) {
        return JsonObject.of("input", call.string("input", ""));
    }

    public static JsonObject chatRequest(JsonObject body, List<JsonObject> messages, List<JsonObject> tools) {
        return JsonObject.of("messages", messages)
                .with("tools", body.list("tools").isEmpty() ? null : tools)
                .with("reasoning_effort", body.object("reasoning").get("effort"))
                .with("chat_template_kwargs", body.get("chat_template_kwargs"));
    }
}
