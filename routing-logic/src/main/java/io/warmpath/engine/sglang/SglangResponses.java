package io.warmpath.engine.sglang;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Media;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.ResponseItems;
import io.warmpath.prompt.render.ToolArguments;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** SGLang's conversion of {@code /v1/responses} to a chat request. */
final class SglangResponses {
    private static final String DEVELOPER_LABEL = "Developer instructions:";

    private final List<JsonObject> messages = new ArrayList<>();
    private final ToolArguments arguments = new ToolArguments();
    private AssistantTurn turn = new AssistantTurn();

    /** Consecutive assistant items, which become one message. */
    private static final class AssistantTurn {
        final List<JsonObject> parts = new ArrayList<>();
        final List<JsonObject> calls = new ArrayList<>();
        final List<String> thoughts = new ArrayList<>();
        boolean hasMessage;
        boolean hasLists;

        @Nullable
        String phase;
    }

    private SglangResponses() {}

    static JsonObject toChat(JsonObject body, boolean keepsLaterSystem) {
        SglangResponses converted = new SglangResponses();
        ResponseItems.of(body).forEach(converted::add);
        converted.endTurn();
        List<JsonObject> messages = keepsLaterSystem ? converted.messages : withOneSystemMessage(converted.messages);
        Object choice =
                body.get("tool_choice") instanceof JsonObject named ? Messages.tool(named) : body.get("tool_choice");
        JsonObject chat = ResponseItems.chatRequest(body, messages, tools(body)).with("tool_choice", choice);
        boolean defaultEffort =
                body.has("reasoning") && !body.object("reasoning").containsKey("effort");
        return defaultEffort ? chat.with("reasoning_effort", "medium") : chat;
    }

    private void add(JsonObject item) {
        String type = item.string("type", "message");
        switch (type) {
            case "function_call" -> addCall(item, arguments.parseOrEmpty(item.get("arguments")));
            case "custom_tool_call" -> addCall(item, ResponseItems.customToolArguments(item));
            case "function_call_output", "custom_tool_call_output" -> {
                List<JsonObject> parts = parts(item, "output");
                boolean textual = parts.stream().allMatch(part -> Media.modality(part) == null);
                endTurn();
                messages.add(Messages.toolResult(
                        item.get("call_id"), textual ? Messages.join("", Messages.texts(parts)) : parts));
            }
            case "reasoning" -> {
                List<String> summary = Messages.nonEmpty(Messages.texts(Messages.parts(item, "summary")));
                List<String> texts = summary.isEmpty()
                        ? Messages.nonEmpty(Messages.texts(Messages.parts(item, "content")))
                        : summary;
                if (!texts.isEmpty()) {
                    enterPhase(null).thoughts.addAll(texts);
                }
            }
            case "message" -> addMessage(item);
            default -> throw new RejectedRequestException("unsupported input item type: " + type);
        }
    }

    private void addCall(JsonObject item, JsonObject parsedArguments) {
        AssistantTurn open = "commentary".equals(turn.phase) ? turn : enterPhase(null);
        open.calls.add(
                Messages.toolCall(item.string("call_id", item.string("id", "")), item.get("name"), parsedArguments));
    }

    private void addMessage(JsonObject item) {
        List<JsonObject> parts = parts(item, "content");
        boolean listed = item.get("content") instanceof List;
        if (Messages.hasRole(item, "assistant")) {
            AssistantTurn open = enterPhase(item.string("phase"));
            open.hasMessage = true;
            open.hasLists |= listed;
            open.parts.addAll("".equals(item.get("content")) ? List.of() : parts);
            return;
        }
        endTurn();
        boolean developer = Messages.hasRole(item, "developer");
        if (developer) {
            label(parts);
        }
        messages.add(Messages.of(
                developer ? "system" : Messages.required(item, "role"), listed ? parts : Messages.content(parts)));
    }

    private static void label(List<JsonObject> parts) {
        for (int i = 0; i < parts.size(); i++) {
            if (parts.get(i).get("text") instanceof String text) {
                parts.set(i, Messages.textPart(DEVELOPER_LABEL + "\n" + text));
                return;
            }
        }
        parts.add(0, Messages.textPart(DEVELOPER_LABEL));
    }

    private static List<JsonObject> parts(JsonObject item, String field) {
        List<JsonObject> parts = new ArrayList<>(Messages.parts(item, field));
        parts.replaceAll(part -> switch (part.string("type", "")) {
            case "input_text", "output_text" -> Messages.textPart(part.string("text", ""));
            case "input_image" -> Messages.imagePart(part.get("image_url"));
            default -> part;
        });
        return parts;
    }

    /** Another phase starts a new message, unless the open one holds only reasoning. */
    private AssistantTurn enterPhase(@Nullable String phase) {
        if (!Objects.equals(phase, turn.phase) && (turn.hasMessage || !turn.calls.isEmpty())) {
            endTurn();
        }
        turn.phase = phase;
        return turn;
    }

    private void endTurn() {
        if (turn.hasMessage || !turn.calls.isEmpty() || !turn.thoughts.isEmpty()) {
            Object content = turn.hasLists ? turn.parts : Messages.join("\n\n", Messages.texts(turn.parts));
            messages.add(Messages.of("assistant", content)
                    .with("phase", turn.phase)
                    .with("tool_calls", turn.calls.isEmpty() ? null : turn.calls)
                    .with("reasoning_content", turn.thoughts.isEmpty() ? null : Messages.join("\n", turn.thoughts)));
            turn = new AssistantTurn();
        }
    }

    private static List<JsonObject> withOneSystemMessage(List<JsonObject> messages) {
        List<String> texts = messages.stream()
                .filter(message -> Messages.hasRole(message, "system"))
                .flatMap(message -> Messages.texts(Messages.parts(message, "content")).stream())
                .toList();
        messages.removeIf(message -> Messages.hasRole(message, "system"));
        if (!texts.isEmpty()) {
            messages.add(0, Messages.of("system", Messages.join("\n\n", texts)));
        }
        return messages;
    }

    private static List<JsonObject> tools(JsonObject body) {
        List<JsonObject> tools = new ArrayList<>();
        for (JsonObject tool : Messages.objects(body, "tools")) {
            boolean custom = Messages.hasType(tool, "custom");
            if (custom || Messages.hasType(tool, "function")) {
                tools.add(Messages.tool(JsonObject.of("name", tool.get("name"))
                        .with("description", custom ? customDescription(tool) : tool.get("description"))
                        .with("parameters", custom ? ResponseItems.customToolParameters() : tool.get("parameters"))
                        .with("strict", tool.flag("strict", false))));
            }
        }
        return tools;
    }

    private static @Nullable String customDescription(JsonObject tool) {
        JsonObject format = tool.object("format");
        String grammar = Messages.hasType(format, "grammar")
                ? "The payload must conform to this " + format.string("syntax", "lark") + " grammar:\n"
                        + format.string("definition", "")
                : "";
        String description = String.join("\n\n", Messages.nonEmpty(List.of(tool.string("description", ""), grammar)));
        return description.isEmpty() ? null : description;
    }
}
