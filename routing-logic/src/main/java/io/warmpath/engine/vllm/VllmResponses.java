package io.warmpath.engine.vllm;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.ResponseItems;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** vLLM's conversion of {@code /v1/responses} to a chat request. */
final class VllmResponses {
    private static final String NAMESPACE_SEPARATOR = "__";
    private static final int MAX_NAMESPACE_CHARS = 256;

    private final List<JsonObject> messages = new ArrayList<>();
    /** The tool calls of the last message, when this class made that list. */
    private List<Object> openCalls = new ArrayList<>();

    private VllmResponses() {}

    static JsonObject toChat(JsonObject body) {
        VllmResponses converted = new VllmResponses();
        List<JsonObject> items = ResponseItems.of(body);
        items.forEach(converted::add);
        return ResponseItems.chatRequest(body, converted.messages, tools(body))
                .with("continue_final_message", !items.isEmpty() && isUnfinished(items.get(items.size() - 1)));
    }

    private static boolean isUnfinished(JsonObject item) {
        return Set.of("message", "reasoning").contains(item.string("type", "message"))
                && Set.of("in_progress", "incomplete").contains(item.string("status", ""));
    }

    private void add(JsonObject item) {
        String type = item.string("type", "message");
        switch (type) {
            case "function_call" -> {
                String namespace = item.string("namespace", "");
                String prefix = namespace.isEmpty() ? "" : namespace + NAMESPACE_SEPARATOR;
                addCall(item, prefix + Messages.required(item, "name"), item.get("arguments"));
            }
            case "custom_tool_call" ->
                addCall(item, Messages.required(item, "name"), ResponseItems.customToolArguments(item));
            case "function_call_output", "custom_tool_call_output" ->
                messages.add(Messages.toolResult(item.get("call_id"), item.get("output")));
            case "reasoning" -> {
                List<JsonObject> parts =
                        Messages.parts(item, item.list("content").isEmpty() ? "summary" : "content");
                assistantLacking("reasoning")
                        .put("reasoning", parts.isEmpty() ? "" : parts.get(0).get("text"));
            }
            case "message" -> {
                List<JsonObject> parts = Messages.parts(item, "content");
                if (Messages.hasRole(item, "assistant")
                        && !parts.isEmpty()
                        && parts.get(0).has("text")) {
                    assistantLacking("content").put("content", parts.get(0).get("text"));
                } else {
                    messages.add(item.copy());
                }
            }
            default -> throw new RejectedRequestException("unsupported input item type: " + type);
        }
    }

    @SuppressWarnings("ReferenceEquality") // A list from the request itself must not be added to.
    private void addCall(JsonObject item, String name, @Nullable Object arguments) {
        JsonObject assistant = assistantLacking("");
        if (assistant.get("tool_calls") != openCalls) {
            openCalls = new ArrayList<>(Messages.objects(assistant, "tool_calls"));
            assistant.put("tool_calls", openCalls);
        }
        openCalls.add(Messages.toolCall(item.get("call_id"), name, arguments));
    }

    /** The items of one turn share a message, until one of them would overwrite another. */
    private JsonObject assistantLacking(String field) {
        JsonObject last = messages.isEmpty() ? null : messages.get(messages.size() - 1);
        if (last == null || !Messages.hasRole(last, "assistant") || last.has(field)) {
            last = JsonObject.of("role", "assistant");
            messages.add(last);
        }
        return last;
    }

    private static List<JsonObject> tools(JsonObject body) {
        List<JsonObject> tools = new ArrayList<>();
        for (JsonObject tool : Messages.objects(body, "tools")) {
            switch (tool.string("type", "")) {
                case "function" -> tools.add(Messages.tool(tool));
                case "custom" ->
                    tools.add(Messages.tool(JsonObject.of("name", tool.get("name"))
                            .with("description", tool.get("description"))
                            .with("parameters", ResponseItems.customToolParameters())));
                case "namespace" -> {
                    for (JsonObject member : Messages.objects(tool, "tools")) {
                        if (Messages.hasType(member, "function")) {
                            String name = namespaced(tool, member);
                            tools.add(Messages.tool(member.copy().with("name", name)));
                        }
                    }
                }
                default -> {} // Built-in tools are not shown to the model.
            }
        }
        return tools;
    }

    /** Every member repeats the namespace, so its length is bounded. */
    private static String namespaced(JsonObject namespace, JsonObject member) {
        String prefix = Messages.required(namespace, "name");
        if (prefix.length() > MAX_NAMESPACE_CHARS) {
            throw new RejectedRequestException(
                    "a tool namespace is longer than " + MAX_NAMESPACE_CHARS + " characters");
        }
        return prefix + NAMESPACE_SEPARATOR + Messages.required(member, "name");
    }
}
