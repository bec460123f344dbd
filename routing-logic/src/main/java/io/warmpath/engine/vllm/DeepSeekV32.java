package io.warmpath.engine.vllm;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.Sequence;
import java.util.List;

/** DeepSeek V3.2's conversations. */
final class DeepSeekV32 implements BuiltInFormat {
    /** Part of the model's format, to the letter. */
    private static final String TOOLS = """
            ## Tools
            You have access to a set of tools you can use to answer the user's question.
            You can invoke functions by writing a "<｜DSML｜function_calls>" block like the following as part of your reply to the user:
            <｜DSML｜function_calls>
            <｜DSML｜invoke name="$FUNCTION_NAME">
            <｜DSML｜parameter name="$PARAMETER_NAME" string="true|false">$PARAMETER_VALUE</｜DSML｜parameter>
            ...
            </｜DSML｜invoke>
            <｜DSML｜invoke name="$FUNCTION_NAME2">
            ...
            </｜DSML｜invoke>
            </｜DSML｜function_calls>
            String and scalar parameters should be specified as is without any escaping or quotes, while lists and objects should use JSON format. The "string" attribute should be set to "true" for string type parameters and "false" for other types (numbers, booleans, arrays, objects).
            If the thinking_mode is enabled, then after function results you should strongly consider outputting a thinking block. Here is an example:
            <｜DSML｜function_calls>
            ...
            </｜DSML｜function_calls>
            <function_results>
            ...
            </function_results>
            <think>...thinking about results</think>
            Here are the functions available in JSONSchema format:
            <functions>
            %s
            </functions>
            """;

    @Override
    public Sequence.Text chat(JsonObject request, JsonObject variables, boolean validated) {
        boolean thinks = Dsml.isOn(variables, "thinking") || Dsml.isOn(variables, "enable_thinking");
        return (media, now, out) -> {
            List<JsonObject> messages = new VllmConversation(false, true, media, validated).of(request);
            int lastUser = Dsml.lastUser(messages);
            out.append(Dsml.BOS + tools(variables));
            int awaitedResults = 0;
            for (int i = 0; i < messages.size(); i++) {
                JsonObject message = messages.get(i);
                String content = message.string("content", "");
                String opening = thinks && i >= lastUser ? Dsml.THINK : Dsml.END_THINK;
                switch (message.string("role", "")) {
                    case "system" -> out.append(content);
                    case "user" -> out.append(Dsml.USER + content + Dsml.ASSISTANT + opening);
                    case "developer" ->
                        out.append(Dsml.USER + tools(message) + "\n\n# The user's message is: " + content
                                + Dsml.ASSISTANT + opening);
                    case "assistant" -> {
                        out.append((thinks && i > lastUser ? message.string("reasoning", "") + Dsml.END_THINK : "")
                                + content);
                        Dsml.writeCalls(message, Dsml.MARK, "function_calls", out);
                        out.append(Dsml.EOS);
                        awaitedResults = message.list("tool_calls").size();
                    }
                    case "tool" -> {
                        if (--awaitedResults < 0) {
                            throw new RejectedRequestException("a tool result has no call");
                        }
                        out.append((Messages.hasRole(messages.get(i - 1), "tool") ? "" : "\n\n<function_results>")
                                + "\n<result>" + content + "</result>"
                                + (awaitedResults == 0 ? "\n</function_results>\n\n" + opening : ""));
                    }
                    default -> throw new RejectedRequestException("unsupported role: " + message.get("role"));
                }
            }
            return "";
        };
    }

    private static String tools(JsonObject owner) {
        return owner.list("tools").isEmpty() ? "" : "\n\n" + TOOLS.formatted(Dsml.schemas(owner));
    }
}
