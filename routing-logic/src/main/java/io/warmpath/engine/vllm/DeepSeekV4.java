package io.warmpath.engine.vllm;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.Sequence;
import io.warmpath.prompt.render.TextSink;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * DeepSeek V4's conversations, in which tool results are part of a user's turn.
 *
 * @param isV41 V4.1 marks system messages, gives the effort as a number, and spells its tags otherwise
 */
record DeepSeekV4(boolean isV41) implements BuiltInFormat {
    // These three are part of the model's format, to the letter.
    private static final String TOOLS = """
            ## Tools

            You have access to a set of tools to help answer the user's question. You can invoke tools by writing a "<｜DSML｜tool_calls>" block like the following:

            <｜DSML｜tool_calls>
            <｜DSML｜invoke name="$TOOL_NAME">
            <｜DSML｜parameter name="$PARAMETER_NAME" string="true|false">$PARAMETER_VALUE</｜DSML｜parameter>
            ...
            </｜DSML｜invoke>
            <｜DSML｜invoke name="$TOOL_NAME2">
            ...
            </｜DSML｜invoke>
            </｜DSML｜tool_calls>

            String parameters should be specified as is and set `string="true"`. For all other types (numbers, booleans, arrays, objects), pass the value in JSON format and set `string="false"`.

            If thinking_mode is enabled (triggered by <think>), you MUST output your complete reasoning inside <think>...</think> BEFORE any tool calls or final response.

            Otherwise, output directly after </think> with tool calls or final response.

            ### Available Tool Schemas

            %s

            You MUST strictly follow the above defined tool name and parameter schemas to invoke tool calls.
            """;

    private static final String HIGH_EFFORT = """
            Reasoning Effort: Absolute maximum with no shortcuts permitted.
            You MUST be very thorough in your thinking and comprehensively decompose the problem to resolve the root cause, rigorously stress-testing your logic against all potential paths, edge cases, and adversarial scenarios.
            Explicitly write out your entire deliberation process, documenting every intermediate step, considered alternative, and rejected hypothesis to ensure absolutely no assumption is left unchecked.

            """;

    private static final String MAX_EFFORT = """
            Reasoning Effort: Beyond maximum — exhaustive, relentless, and uncompromising.
            You MUST reason with the utmost depth and rigor, leaving absolutely nothing to chance: exhaustively decompose the problem into its most fundamental components, trace every causal chain to its root, and resolve the underlying cause rather than any surface symptom.
            Do not stop reasoning until you have independently verified the solution from multiple angles and are certain that no assumption remains unchecked and no error remains undiscovered.

            """;

    private static final String TOOLS_OF_V41 =
            TOOLS.replace("tool_calls>", "calls>").replace("｜DSML｜", "｜DSML｜ ");
    private static final String SYSTEM = "<｜System｜>";
    private static final Map<String, Long> BUDGETS = Map.of("low", 50L, "high", 75L, "xhigh", 75L, "max", 100L);
    private static final Set<String> TASKS = Set.of("action", "query", "authority", "domain", "title", "read_url");

    @Override
    public Sequence.Text chat(JsonObject request, JsonObject variables, boolean validated) {
        String effort = variables.string("reasoning_effort", "high");
        boolean isUnsaid = !variables.has("thinking") && !variables.has("enable_thinking");
        boolean thinks = !effort.equals("none")
                && (isUnsaid || Dsml.isOn(variables, "thinking") || Dsml.isOn(variables, "enable_thinking"));
        return (media, now, out) -> {
            List<JsonObject> turns = turns(new VllmConversation(true, true, media, validated).of(request), variables);
            boolean keepsThoughts = !variables.flag("drop_thinking", true)
                    || turns.stream().anyMatch(turn -> !turn.list("tools").isEmpty());
            if (thinks && !keepsThoughts) {
                turns.subList(0, Math.max(0, lastQuestion(turns)))
                        .removeIf(turn -> Messages.hasRole(turn, "developer"));
            }
            out.append(Dsml.BOS + (!thinks ? "" : isV41 ? SYSTEM + budget(variables) : effortText(effort)));
            int lastUser = lastQuestion(turns);
            for (int i = 0; i < turns.size(); i++) {
                JsonObject turn = turns.get(i);
                boolean showsThoughts = thinks && (keepsThoughts || i >= lastUser);
                if (isV41 && Messages.hasRole(turn, "system") && (i > 0 || !thinks)) {
                    out.append(SYSTEM);
                }
                write(turn, showsThoughts && (i == 0 || !turns.get(i - 1).has("task")), out);
                String next = i + 1 < turns.size() ? turns.get(i + 1).string("role", "") : "assistant";
                boolean onlyInstructs = isV41 && i == 0 && Messages.hasRole(turn, "system") && !turn.has("task");
                if (!onlyInstructs && (next.equals("assistant") || next.equals("latest_reminder"))) {
                    out.append(handOver(turn, next, thinks, showsThoughts));
                }
            }
            return "";
        };
    }

    private static String effortText(String effort) {
        return effort.matches("low|minimal|medium") ? "" : effort.equals("max") ? MAX_EFFORT : HIGH_EFFORT;
    }

    private static String budget(JsonObject variables) {
        Long budget = variables.get("reasoning_effort") instanceof Long number
                ? number
                : BUDGETS.get(variables.string("reasoning_effort", "high"));
        if (budget == null) {
            throw new RejectedRequestException("reasoning_effort must be low, high, xhigh, max or a number");
        }
        return "Reasoning Effort: " + budget
                + " (range 1-100, the higher the value, the more thorough the reasoning)\n\n";
    }

    /** In V4.1 a later system message counts as a user's. */
    private int lastQuestion(List<JsonObject> turns) {
        int lastUser = Dsml.lastUser(turns);
        for (int i = turns.size() - 1; isV41 && i > Math.max(0, lastUser); i--) {
            if (Messages.hasRole(turns.get(i), "system")) {
                return i;
            }
        }
        return lastUser;
    }

    private void write(JsonObject turn, boolean withThoughts, TextSink out) {
        String content = turn.string("content", "");
        String tools = turn.list("tools").isEmpty()
                ? ""
                : "\n\n" + (isV41 ? TOOLS_OF_V41 : TOOLS).formatted(Dsml.schemas(turn));
        switch (turn.string("role", "")) {
            case "system" -> out.append(content + tools);
            case "user", "developer" -> out.append(Dsml.USER + content + tools);
            case "latest_reminder" -> out.append("<｜latest_reminder｜>" + content);
            case "assistant" -> {
                out.append((withThoughts ? turn.string("reasoning", "") + Dsml.END_THINK : "") + content);
                Dsml.writeCalls(turn, isV41 ? "｜DSML｜ " : Dsml.MARK, isV41 ? "calls" : "tool_calls", out);
                out.append(Dsml.EOS);
            }
            default -> throw new RejectedRequestException("unsupported role: " + turn.get("role"));
        }
    }

    /** What begins the answer to a turn. */
    private static String handOver(JsonObject turn, String nextRole, boolean thinks, boolean showsThoughts) {
        String task = turn.string("task");
        if (task != null) {
            if (!TASKS.contains(task)) {
                throw new RejectedRequestException("unknown task");
            }
            return (task.equals("action") ? Dsml.ASSISTANT + (thinks ? Dsml.THINK : Dsml.END_THINK) : "") + "<｜" + task
                    + "｜>";
        }
        boolean asks = Messages.hasRole(turn, "user")
                || Messages.hasRole(turn, "developer")
                || (Messages.hasRole(turn, "system") && nextRole.equals("assistant"));
        return asks ? Dsml.ASSISTANT + (showsThoughts ? Dsml.THINK : Dsml.END_THINK) : "";
    }

    /** Each run of user and tool messages becomes one turn, and the first system message gets the tools. */
    private static List<JsonObject> turns(List<JsonObject> messages, JsonObject variables) {
        List<JsonObject> turns = new ArrayList<>();
        List<JsonObject> run = new ArrayList<>();
        Map<Object, Integer> callOrder = new HashMap<>();
        for (JsonObject message : messages) {
            message.put(
                    "content",
                    Messages.join(
                            "\n\n",
                            Messages.parts(message, "content").stream()
                                    .map(part -> part.string("text", "<｜deepseek_image｜>"))
                                    .toList()));
            boolean isUser = Messages.hasRole(message, "user");
            boolean joins = isUser || Messages.hasRole(message, "tool");
            if (!run.isEmpty() && (!joins || (isUser && run.get(0).has("task")))) {
                turns.add(userTurn(run, callOrder));
                run.clear();
            }
            (joins ? run : turns).add(message);
            if (message.has("tool_calls")) {
                callOrder.clear();
                Messages.objects(message, "tool_calls")
                        .forEach(call -> callOrder.put(call.string("id", ""), callOrder.size()));
            }
        }
        if (!run.isEmpty()) {
            turns.add(userTurn(run, callOrder));
        }
        if (!variables.list("tools").isEmpty()) {
            if (turns.stream().noneMatch(turn -> Messages.hasRole(turn, "system"))) {
                turns.add(0, JsonObject.of("role", "system"));
            }
            turns.stream()
                    .filter(turn -> Messages.hasRole(turn, "system"))
                    .findFirst()
                    .orElseThrow()
                    .put("tools", variables.get("tools"));
        }
        return turns;
    }

    /** Results take each other's places, so that they come in the order of their calls. */
    private static JsonObject userTurn(List<JsonObject> run, Map<Object, Integer> callOrder) {
        Iterator<JsonObject> results = run.stream()
                .filter(message -> Messages.hasRole(message, "tool"))
                .sorted(Comparator.comparing(result -> callOrder.getOrDefault(result.string("tool_call_id", ""), 0)))
                .iterator();
        List<String> blocks = new ArrayList<>();
        for (JsonObject message : run) {
            blocks.add(
                    Messages.hasRole(message, "tool")
                            ? "<tool_result>" + results.next().get("content") + "</tool_result>"
                            : message.string("content", ""));
        }
        return Messages.of("user", Messages.join("\n\n", blocks))
                .withOptional(
                        "task",
                        Messages.hasRole(run.get(0), "user") ? run.get(0).get("task") : null);
    }
}
