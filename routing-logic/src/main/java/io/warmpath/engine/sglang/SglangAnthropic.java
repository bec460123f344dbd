package io.warmpath.engine.sglang;

import io.warmpath.jinja.python.Strings;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.AnthropicBlocks;
import io.warmpath.prompt.render.ChatTemplate;
import io.warmpath.prompt.render.Messages;
import java.util.ArrayList;
import java.util.List;

/**
 * SGLang's conversion of Anthropic's {@code /v1/messages} to a chat request.
 *
 * <p>Without {@code --reasoning-parser} it drops earlier thinking. With one, the parser is taken to match the template.
 */
final class SglangAnthropic {
    private final ChatTemplate template;
    private final boolean parsesReasoning;
    private final List<JsonObject> messages = new ArrayList<>();
    /** System messages from the middle of the conversation, to be appended to the message before them. */
    private final List<String> notes = new ArrayList<>();

    private SglangAnthropic(ChatTemplate template, boolean parsesReasoning) {
        this.parsesReasoning = parsesReasoning;
        this.template = template;
    }

    static JsonObject toChat(JsonObject body, ChatTemplate template, boolean parsesReasoning) {
        JsonObject kwargs = new JsonObject();
        if (body.has("thinking") && parsesReasoning) {
            String toggle = template.mentions("enable_thinking") ? "enable_thinking" : "thinking";
            kwargs.put(toggle, !Messages.hasType(body.object("thinking"), "disabled"));
        }
        // As a keyword argument, because here an effort does not switch thinking on.
        String effort = body.object("output_config").string("effort");
        kwargs.withOptional("reasoning_effort", "xhigh".equals(effort) ? "max" : effort);
        JsonObject choice = body.object("tool_choice");
        return JsonObject.of("messages", new SglangAnthropic(template, parsesReasoning).conversation(body))
                .with("tools", tools(body))
                .with("tool_choice", Messages.hasType(choice, "tool") ? Messages.tool(choice) : choice.get("type"))
                .with("chat_template_kwargs", kwargs);
    }

    private List<JsonObject> conversation(JsonObject body) {
        boolean blank =
                body.get("system") instanceof String text && Strings.strip(text).isEmpty();
        List<String> system = new ArrayList<>(blank ? List.of() : AnthropicBlocks.texts(body, "system"));
        boolean leading = true;
        for (JsonObject message : withoutCleared(Messages.objects(body, "messages"))) {
            leading &= Messages.hasRole(message, "system");
            if (!Messages.hasRole(message, "system") || template.showsLaterSystemMessage()) {
                attachNotes();
                add(message);
                continue;
            }
            String text = Messages.join(
                    "\n",
                    Messages.nonEmpty(AnthropicBlocks.texts(message, "content").stream()
                            .map(Strings::strip)
                            .toList()));
            if (!text.isEmpty()) {
                (leading ? system : notes).add(leading ? text : "<system>" + text + "</system>");
            }
        }
        attachNotes();
        if (!system.isEmpty()) {
            messages.add(0, Messages.of("system", Messages.join("\n", system)));
        }
        return messages;
    }

    /** Drops the system messages that were meant to last only until the user spoke again. */
    private static List<JsonObject> withoutCleared(List<JsonObject> messages) {
        int lastUser = messages.size() - 1;
        while (lastUser > 0 && !Messages.hasRole(messages.get(lastUser), "user")) {
            lastUser--;
        }
        messages.subList(0, Math.max(lastUser, 0))
                .removeIf(message -> "next_user_message".equals(message.get("clear_at")));
        return messages;
    }

    private void attachNotes() {
        if (notes.isEmpty()) {
            return;
        }
        JsonObject last = messages.isEmpty() ? new JsonObject() : messages.get(messages.size() - 1);
        if (!Messages.hasRole(last, "user") && !Messages.hasRole(last, "tool")) {
            messages.add(Messages.of("user", Messages.join("\n\n", notes)));
        } else if (last.get("content") instanceof String text) {
            notes.add(0, text);
            last.put("content", Messages.join("\n\n", Messages.nonEmpty(notes)));
        } else {
            List<JsonObject> parts = Messages.objects(last, "content");
            notes.forEach(note -> parts.add(Messages.textPart(note)));
            last.put("content", parts);
        }
        notes.clear();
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
                case "text" -> blocks.parts.add(Messages.textPart(block.string("text", "")));
                case "search_result" -> blocks.parts.add(searchResult(block));
                case "tool_result" -> {
                    if (role.equals("user")) {
                        flush(role, blocks.parts);
                        addToolResult(block);
                    } else {
                        blocks.parts.add(Messages.textPart(
                                "Tool result: " + String.join("\n", AnthropicBlocks.texts(block, "content"))));
                    }
                }
                default -> blocks.add(block);
            }
        }
        if (role.equals("user")) {
            flush(role, blocks.parts);
            return;
        }
        String reasoning = parsesReasoning ? Messages.join("\n", Messages.nonEmpty(blocks.thoughts)) : "";
        JsonObject message =
                JsonObject.of("role", role).with("tool_calls", blocks.calls.isEmpty() ? null : blocks.calls);
        if (!reasoning.isEmpty() && template.mentions("reasoning_content")) {
            message.put("reasoning_content", reasoning);
        } else if (!reasoning.isEmpty() && template.mentions("think>")) {
            blocks.parts.add(0, Messages.textPart("<think>" + reasoning + "\n</think>"));
        }
        messages.add(message.with("content", Messages.content(blocks.parts)));
    }

    /** Moves the parts, if there are any, into a message of their own. */
    private void flush(String role, List<JsonObject> parts) {
        if (!parts.isEmpty()) {
            messages.add(Messages.of(role, Messages.content(new ArrayList<>(parts))));
            parts.clear();
        }
    }

    /** One tool message for each run of tool references, and for each run of other content. */
    private void addToolResult(JsonObject block) {
        String callId = block.string("tool_use_id", block.string("id", ""));
        List<JsonObject> run = new ArrayList<>();
        for (JsonObject item : Messages.parts(block, "content")) {
            JsonObject part = switch (item.string("type", "")) {
                case "image" -> Messages.imagePart(item.get("source"));
                case "tool_reference" -> AnthropicBlocks.toolReference(item);
                case "search_result" -> searchResult(item);
                default -> Messages.textPart(item.string("text", ""));
            };
            if ("".equals(part.get("text"))) {
                continue;
            }
            if (!run.isEmpty()
                    && Messages.hasType(run.get(0), "tool_reference") != Messages.hasType(part, "tool_reference")) {
                messages.add(Messages.toolResult(callId, Messages.content(run)));
                run = new ArrayList<>();
            }
            run.add(part);
        }
        messages.add(Messages.toolResult(callId, run.isEmpty() ? "" : Messages.content(run)));
    }

    private static JsonObject searchResult(JsonObject block) {
        JsonObject link = block.object("source");
        List<String> lines = List.of(
                labelled("Title: ", block.string("title", "")),
                labelled("Source: ", block.string("source", link.string("url", link.string("text", "")))),
                labelled("Content: ", String.join("\n", AnthropicBlocks.texts(block, "content"))));
        return Messages.textPart(String.join("\n", Messages.nonEmpty(lines)));
    }

    private static String labelled(String label, String text) {
        return text.isEmpty() ? "" : label + text;
    }

    /** Anthropic's server-side tools, which have types of their own, are left out. */
    private static List<JsonObject> tools(JsonObject body) {
        return Messages.objects(body, "tools").stream()
                .filter(tool -> tool.string("type", "custom").equals("custom"))
                .map(tool -> Messages.tool(JsonObject.of("name", tool.get("name"))
                                .withOptional("description", tool.get("description"))
                                .with("parameters", AnthropicBlocks.parameters(tool))
                                .with("strict", tool.flag("strict", false)))
                        .with("defer_loading", tool.get("defer_loading")))
                .toList();
    }
}
