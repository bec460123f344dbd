package io.warmpath.engine.vllm;

import io.warmpath.jinja.python.PythonJson;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.Sequence;
import io.warmpath.prompt.render.TextSink;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The conversations of gpt-oss. Users' text is never taken for a special token, and each part of it is tokenized apart. */
final class Harmony implements BuiltInFormat {
    private static final String SEPARATOR = "<|reserved_200000|>";

    /** A word always ends before {@code |>}, so a separator there changes no token. */
    private static final Pattern SPECIAL_TOKEN = Pattern.compile("<\\|\\w{0,30}\\p{Alnum}(?=\\|>)");

    private static final Set<String> BUILT_IN_TOOLS = Set.of("web_search_preview", "code_interpreter", "container");
    private static final PythonJson.Style ASCII_JSON = new PythonJson.Style(true, null, ", ", ": ", null);
    private static final String ANALYSIS = "assistant<|channel|>analysis";
    private static final String FINAL = "assistant<|channel|>final";

    private static final String SYSTEM = """
            You are ChatGPT, a large language model trained by OpenAI.
            Knowledge cutoff: 2024-06
            Current date: %s

            Reasoning: %s

            # Valid channels: analysis, commentary, final. Channel must be included for every message.""";

    private record Message(String header, List<String> parts, boolean isCall) {
        static Message of(String header, String text) {
            return new Message(header, List.of(text), false);
        }

        static Message call(String name, String arguments) {
            return new Message(
                    "assistant to=functions." + escaped(name) + "<|channel|>commentary json", List.of(arguments), true);
        }

        static Message result(String name, String text) {
            return of("functions." + escaped(name) + "<|channel|>commentary to=assistant", text);
        }
    }

    @Override
    public String separator() {
        return SEPARATOR;
    }

    @Override
    public Sequence.Text chat(JsonObject request, JsonObject variables, boolean validated) {
        List<JsonObject> given = Messages.objects(request, "messages");
        String instructions = takeInstructions(given);
        Map<String, String> nameByCall = new HashMap<>();
        given.forEach(message -> Messages.objects(message, "tool_calls")
                .forEach(call -> nameByCall.put(
                        call.string("id", ""), call.object("function").string("name", ""))));
        List<Message> messages = new ArrayList<>();
        given.forEach(message -> addChatMessage(message, nameByCall, messages));
        List<JsonObject> functions = Messages.objects(request, "tools").stream()
                .map(tool -> tool.object("function"))
                .toList();
        return conversation(request.string("reasoning_effort"), instructions, functions, messages);
    }

    private static void addChatMessage(JsonObject message, Map<String, String> nameByCall, List<Message> messages) {
        String role = Messages.required(message, "role");
        String text = flattened(message, "content");
        String reasoning = Messages.reasoningOf(message);
        List<JsonObject> calls = Messages.objects(message, "tool_calls");
        switch (role) {
            case "assistant" -> {
                if (!calls.isEmpty() && text != null && !text.isEmpty()) {
                    messages.add(Message.of("assistant<|channel|>commentary", text));
                }
                if (!reasoning.isEmpty()) {
                    messages.add(Message.of(ANALYSIS, reasoning));
                }
                calls.forEach(call -> messages.add(Message.call(
                        call.object("function").string("name", ""), argumentsOf(call.object("function")))));
                List<String> parts = parts(message);
                if (calls.isEmpty() && !parts.isEmpty() && !parts.get(0).isEmpty()) {
                    messages.add(new Message(FINAL, parts, false));
                }
            }
            case "tool" ->
                messages.add(Message.result(
                        nameByCall.getOrDefault(message.string("tool_call_id", ""), ""),
                        Objects.requireNonNullElse(text, "")));
            case "system", "developer" -> {
                if (text != null) {
                    messages.add(Message.of("developer", "# Instructions\n\n" + text));
                }
            }
            case "user" -> messages.add(new Message(role, parts(message), false));
            default -> throw new RejectedRequestException("unsupported role: " + role);
        }
    }

    @Override
    public Sequence.Text responses(JsonObject body) {
        List<JsonObject> items = body.get("input") instanceof String text
                ? List.of(Messages.of("user", text))
                : Messages.objects(body, "input");
        String instructions = body.has("instructions") || body.get("input") instanceof String
                ? body.string("instructions")
                : takeInstructions(items);
        List<JsonObject> functions = Messages.objects(body, "tools");
        functions.removeIf(tool -> BUILT_IN_TOOLS.contains(tool.string("type", "")));
        if (body.has("previous_input_messages")
                || !functions.stream().allMatch(tool -> Messages.hasType(tool, "function"))) {
            throw new RejectedRequestException(
                    "Harmony takes only function tools, and we read no previous_input_messages");
        }
        Map<String, String> nameByCall = new HashMap<>();
        List<Message> messages = new ArrayList<>();
        items.forEach(item -> addItem(item, nameByCall, messages));
        return conversation(body.object("reasoning").string("effort"), instructions, functions, messages);
    }

    private static void addItem(JsonObject item, Map<String, String> nameByCall, List<Message> messages) {
        switch (item.string("type", "message")) {
            case "message" -> {
                String text = flattened(item, "content");
                if (!isInstruction(item)) {
                    messages.add(new Message(Messages.hasRole(item, "assistant") ? FINAL : "user", parts(item), false));
                } else if (text != null && !text.isEmpty()) {
                    messages.add(Message.of("developer", "# Instructions\n\n" + text));
                }
            }
            case "reasoning" -> {
                if (!item.list("content").isEmpty()) {
                    messages.add(Message.of(ANALYSIS, Messages.join("\n", parts(item))));
                }
            }
            case "function_call" -> {
                nameByCall.put(item.string("call_id", ""), Messages.required(item, "name"));
                messages.add(Message.call(Messages.required(item, "name"), item.string("arguments", "")));
            }
            // The call may be in a stored response, which only the worker has.
            case "function_call_output" ->
                messages.add(Message.result(
                        nameByCall.getOrDefault(item.string("call_id", ""), ""),
                        Objects.requireNonNullElse(flattened(item, "output"), "")));
            default -> throw new RejectedRequestException("unsupported input item type: " + item.get("type"));
        }
    }

    private static Sequence.Text conversation(
            @Nullable String effort,
            @Nullable String instructions,
            List<JsonObject> functions,
            List<Message> messages) {
        if (effort != null && !effort.matches("low|medium|high")) {
            throw new RejectedRequestException("Harmony knows only the efforts low, medium and high");
        }
        List<String> sections = new ArrayList<>();
        if (instructions != null && !(instructions.isEmpty() && functions.isEmpty())) {
            sections.add("# Instructions\n\n" + instructions);
        }
        if (!functions.isEmpty()) {
            sections.add(HarmonyTools.section(functions));
        }
        // Reasoning is dropped once an answer has followed it.
        messages.subList(
                        0,
                        Math.max(
                                0,
                                messages.stream().map(Message::header).toList().lastIndexOf(FINAL)))
                .removeIf(message -> message.header().equals(ANALYSIS));
        return (media, now, out) -> {
            write(
                    Message.of(
                            "system",
                            SYSTEM.formatted(now.toLocalDate(), Objects.requireNonNullElse(effort, "medium"))
                                    + (functions.isEmpty()
                                            ? ""
                                            : "\nCalls to these tools must go to the commentary channel: 'functions'.")),
                    out);
            if (!sections.isEmpty()) {
                write(Message.of("developer", String.join("\n\n", sections)), out);
            }
            messages.forEach(message -> write(message, out));
            out.append("<|start|>assistant");
            return "";
        };
    }

    private static void write(Message message, TextSink out) {
        out.append("<|start|>" + message.header() + "<|message|>");
        for (int i = 0; i < message.parts().size(); i++) {
            out.append(i == 0 ? "" : SEPARATOR);
            out.append(escaped(message.parts().get(i)));
        }
        out.append(message.isCall() ? "<|call|>" : "<|end|>");
    }

    private static String escaped(String text) {
        return text.contains("<|") ? SPECIAL_TOKEN.matcher(text).replaceAll("$0" + SEPARATOR) : text;
    }

    /** Removes a first system or developer message, and returns its text. */
    private static @Nullable String takeInstructions(List<JsonObject> messages) {
        return !messages.isEmpty() && isInstruction(messages.get(0)) ? flattened(messages.remove(0), "content") : null;
    }

    /** Those of {@code /v1/messages} come as an object. */
    private static String argumentsOf(JsonObject function) {
        return function.get("arguments") instanceof JsonObject object
                ? PythonJson.dumps(object, ASCII_JSON)
                : function.string("arguments", "");
    }

    private static boolean isInstruction(JsonObject message) {
        return Messages.hasRole(message, "system") || Messages.hasRole(message, "developer");
    }

    private static List<String> parts(JsonObject message) {
        return Messages.parts(message, "content").stream()
                .map(part -> part.string("text", ""))
                .toList();
    }

    /** Null if no part has text. */
    private static @Nullable String flattened(JsonObject owner, String field) {
        List<String> texts = Messages.parts(owner, field).stream()
                .filter(part -> part.has("text"))
                .map(part -> part.string("text", ""))
                .toList();
        return texts.isEmpty() ? null : Messages.join("", texts);
    }
}
