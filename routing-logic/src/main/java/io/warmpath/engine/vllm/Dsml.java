package io.warmpath.engine.vllm;

import io.warmpath.jinja.python.PythonJson;
import io.warmpath.jinja.python.Values;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.TextSink;
import java.util.ArrayList;
import java.util.List;

/** The markup that DeepSeek V3.2, V4 and V4.1 share. */
final class Dsml {
    static final String BOS = "<｜begin▁of▁sentence｜>";
    static final String EOS = "<｜end▁of▁sentence｜>";
    static final String USER = "<｜User｜>";
    static final String ASSISTANT = "<｜Assistant｜>";
    static final String MARK = "｜DSML｜";
    static final String THINK = "<think>";
    static final String END_THINK = "</think>";

    private Dsml() {}

    /** One line for each. */
    static String schemas(JsonObject owner) {
        return Messages.join(
                "\n",
                Messages.objects(owner, "tools").stream()
                        .map(tool -> PythonJson.dumps(tool.get("function")))
                        .toList());
    }

    /** An assistant's calls, in a block of this name. The mark begins each tag's name. */
    static void writeCalls(JsonObject message, String mark, String block, TextSink out) {
        List<JsonObject> calls = Messages.objects(message, "tool_calls");
        if (calls.isEmpty()) {
            return;
        }
        out.append("\n\n<" + mark + block + ">\n");
        for (JsonObject call : calls) {
            JsonObject function = call.object("function");
            List<String> parameters = new ArrayList<>();
            function.object("arguments")
                    .forEach((name, value) -> parameters.add("<" + mark + "parameter name=\"" + name + "\" string=\""
                            + (value instanceof String) + "\">"
                            + (value instanceof String text ? text : PythonJson.dumps(value)) + "</" + mark
                            + "parameter>"));
            out.append("<" + mark + "invoke name=\"" + function.get("name") + "\">\n" + Messages.join("\n", parameters)
                    + "\n</" + mark + "invoke>\n");
        }
        out.append("</" + mark + block + ">");
    }

    /** -1 if there is none. */
    static int lastUser(List<JsonObject> messages) {
        int index = messages.size() - 1;
        while (index >= 0
                && !Messages.hasRole(messages.get(index), "user")
                && !Messages.hasRole(messages.get(index), "developer")) {
            index--;
        }
        return index;
    }

    static boolean isOn(JsonObject variables, String name) {
        return Values.isTrue(variables.get(name));
    }
}
