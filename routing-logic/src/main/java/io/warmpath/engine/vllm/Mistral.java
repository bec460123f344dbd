package io.warmpath.engine.vllm;

import io.warmpath.jinja.python.PythonJson;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Media;
import io.warmpath.prompt.render.MediaItems;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.Sequence;
import io.warmpath.prompt.render.TextSink;
import io.warmpath.prompt.render.ToolArguments;
import io.warmpath.prompt.tokenizer.TekkenFormat;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The conversations of Mistral's models, as the versions of its own format write them. Neighbouring messages of one role
 * are joined, and users' text is never taken for a special token.
 */
final class Mistral implements BuiltInFormat {
    static final Set<Integer> VERSIONS = Set.of(3, 7, 11, 13, 15);

    private static final String SEPARATOR = "<SPECIAL_999>";

    /** A word always ends before the bracket, so a separator there changes no token. */
    private static final Pattern SPECIAL_TOKEN =
            Pattern.compile("\\[/?[A-Z_]{2,30}[A-Z](?=])|<(/?s|unk|pad|SPECIAL_\\d{1,5})(?=>)");

    /** In a chat, vLLM keeps only the end of a call's id. */
    private static final int ID_CHARACTERS = 9;

    private final TekkenFormat format;
    private final int version;
    private final boolean hasThinkTokens;

    Mistral(TekkenFormat format, boolean hasThinkTokens) {
        this.format = format;
        this.version = format.version();
        this.hasThinkTokens = hasThinkTokens;
    }

    @Override
    public String separator() {
        return SEPARATOR;
    }

    @Override
    public String completion(String prompt) {
        return escaped(prompt);
    }

    @Override
    public Sequence.Text chat(JsonObject request, JsonObject variables, boolean validated) {
        List<JsonObject> messages = Messages.objects(request, "messages");
        messages.replaceAll(message ->
                Messages.hasRole(message, "developer") ? message.copy().with("role", "system") : message);
        if (validated) {
            messages.replaceAll(Mistral::withShortIds);
        }
        List<List<JsonObject>> runs = runsOfOneRole(messages);
        return (media, now, out) -> {
            // Version 3 has no system messages. Their text begins the user's last.
            List<String> system = version > 3
                    ? List.of()
                    : Messages.nonEmpty(messages.stream()
                            .filter(message -> Messages.hasRole(message, "system"))
                            .map(message -> text(message, media))
                            .toList());
            List<Integer> users = IntStream.range(0, runs.size())
                    .filter(i -> Messages.hasRole(runs.get(i).get(0), "user"))
                    .boxed()
                    .toList();
            int lastUser = users.isEmpty() ? -1 : users.get(users.size() - 1);
            int withTools = version >= 13 && !users.isEmpty() ? users.get(0) : lastUser;
            ToolArguments json = new ToolArguments();
            out.append("<s>");
            for (int i = 0; i < runs.size(); i++) {
                List<JsonObject> run = runs.get(i);
                switch (Messages.required(run.get(0), "role")) {
                    case "system" ->
                        run.forEach(message -> out.append(
                                version == 3
                                        ? ""
                                        : "[SYSTEM_PROMPT]" + escaped(text(message, media)) + "[/SYSTEM_PROMPT]"));
                    case "user" ->
                        out.append((i == withTools ? tools(variables) + settings(variables) : "") + "[INST]"
                                + escaped((i == lastUser && !system.isEmpty()
                                                ? Messages.join("\n\n", system) + "\n\n"
                                                : "")
                                        + text(run, media))
                                + "[/INST]");
                    case "assistant" -> {
                        writeAnswer(run, media, json, out);
                        out.append(
                                i == runs.size() - 1 && variables.flag("continue_final_message", false) ? "" : "</s>");
                    }
                    case "tool" -> writeResults(run, i == 0 ? List.of() : calls(runs.get(i - 1)), media, json, out);
                    default ->
                        throw new RejectedRequestException(
                                "unsupported role: " + run.get(0).get("role"));
                }
            }
            return "";
        };
    }

    private List<List<JsonObject>> runsOfOneRole(List<JsonObject> messages) {
        List<List<JsonObject>> runs = new ArrayList<>();
        for (int i = 0; i < messages.size(); i++) {
            if (i == 0
                    || !Objects.equals(
                            messages.get(i).get("role"), messages.get(i - 1).get("role"))) {
                runs.add(new ArrayList<>());
            }
            runs.get(runs.size() - 1).add(messages.get(i));
        }
        if (version == 3
                && !messages.stream()
                        .filter(message -> !Messages.hasRole(message, "system"))
                        .findFirst()
                        .filter(message -> Messages.hasRole(message, "user"))
                        .isPresent()) {
            runs.add(0, List.of(Messages.of("user", "")));
        }
        return runs;
    }

    private static String tools(JsonObject variables) {
        List<JsonObject> tools = Messages.objects(variables, "tools").stream()
                .map(tool -> tool.object("function"))
                .map(function -> Messages.tool(JsonObject.of("name", function.get("name"))
                        .with("description", function.string("description", ""))
                        .with("parameters", function.object("parameters"))))
                .toList();
        return tools.isEmpty() ? "" : "[AVAILABLE_TOOLS]" + escaped(PythonJson.dumps(tools)) + "[/AVAILABLE_TOOLS]";
    }

    private String settings(JsonObject variables) {
        String effort = variables.get("reasoning_effort") instanceof String asked ? asked : format.defaultEffort();
        return !format.statesEffort() || effort == null
                ? ""
                : "[MODEL_SETTINGS]" + escaped(PythonJson.dumps(JsonObject.of("reasoning_effort", effort)))
                        + "[/MODEL_SETTINGS]";
    }

    private void writeAnswer(List<JsonObject> run, MediaItems media, ToolArguments json, TextSink out) {
        if (run.stream().allMatch(message -> Messages.reasoningOf(message).isEmpty())) {
            out.append(escaped(withoutLastSpaces(text(run, media))));
        } else if (!hasThinkTokens) {
            throw new RejectedRequestException("this model takes no reasoning");
        } else {
            run.forEach(message -> out.append((Messages.reasoningOf(message).isEmpty()
                            ? ""
                            : "[THINK]" + escaped(Messages.reasoningOf(message)) + "[/THINK]")
                    + escaped(text(message, media))));
        }
        List<JsonObject> calls = new ArrayList<>();
        for (JsonObject call : calls(run)) {
            JsonObject function = call.object("function");
            calls.add(JsonObject.of("name", function.get("name"))
                    .with(
                            "arguments",
                            function.get("arguments") instanceof JsonObject object
                                    ? object
                                    : parsed(function.string("arguments", ""), json))
                    .with("id", call.string("id", "")));
        }
        if (version >= 11) {
            calls.forEach(call -> out.append("[TOOL_CALLS]" + escaped(call.string("name", ""))
                    + (version >= 13 ? "" : "[CALL_ID]" + escaped(call.string("id", ""))) + "[ARGS]"
                    + escaped(PythonJson.dumps(call.get("arguments")))));
        } else if (!calls.isEmpty()) {
            out.append("[TOOL_CALLS]" + escaped(PythonJson.dumps(calls)));
        }
    }

    private void writeResults(
            List<JsonObject> run, List<JsonObject> calls, MediaItems media, ToolArguments json, TextSink out) {
        Map<String, Integer> callOrder = new HashMap<>();
        calls.forEach(call -> callOrder.put(call.string("id", ""), callOrder.size()));
        Comparator<JsonObject> order = Comparator.comparing(result ->
                version >= 11 ? callOrder.getOrDefault(result.string("tool_call_id", ""), Integer.MAX_VALUE) : 0);
        for (JsonObject result : run.stream().sorted(order).toList()) {
            String id = result.string("tool_call_id", "");
            String text = text(result, media);
            String body = version == 3
                    ? escaped(PythonJson.dumps(
                            JsonObject.of("content", parsed(text, json)).with("call_id", id)))
                    : (version >= 13 ? "" : escaped(id) + "[TOOL_CONTENT]") + escaped(text);
            out.append("[TOOL_RESULTS]" + body + "[/TOOL_RESULTS]");
        }
    }

    private static List<JsonObject> calls(List<JsonObject> run) {
        return run.stream()
                .flatMap(message -> Messages.objects(message, "tool_calls").stream())
                .toList();
    }

    private String text(List<JsonObject> run, MediaItems media) {
        return Messages.join(
                "\n\n",
                Messages.nonEmpty(
                        run.stream().map(message -> text(message, media)).toList()));
    }

    private String text(JsonObject message, MediaItems media) {
        return Messages.join(
                version >= 15 ? "" : "\n\n",
                Messages.nonEmpty(Messages.parts(message, "content").stream()
                        .map(part -> Media.modality(part) == null ? part.string("text", "") : media.text(part))
                        .toList()));
    }

    private static @Nullable Object parsed(String text, ToolArguments json) {
        return text.isEmpty() ? new JsonObject() : json.valueOrText(text);
    }

    private static JsonObject withShortIds(JsonObject message) {
        return message.copy()
                .with("tool_call_id", shortId(message, "tool_call_id"))
                .with(
                        "tool_calls",
                        Messages.objects(message, "tool_calls").stream()
                                .map(call -> call.copy().with("id", shortId(call, "id")))
                                .toList());
    }

    private static String shortId(JsonObject owner, String field) {
        String id = owner.string(field, "");
        return id.substring(Math.max(0, id.length() - ID_CHARACTERS));
    }

    private static String withoutLastSpaces(String text) {
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return text.substring(0, end);
    }

    private static String escaped(String text) {
        return SPECIAL_TOKEN.matcher(text).replaceAll("$0" + SEPARATOR);
    }
}
