package io.warmpath.jinja;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.jinja.JinjaOracle.Group;
import io.warmpath.jinja.JinjaOracle.Result;
import io.warmpath.testing.Assets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Published chat templates render as in the real Jinja. */
class RealTemplatesTest {
    private static final String TOOLS = """
            [{"type": "function", "function": {"name": "search", "description": "Finds <things> & \\"more\\"",
              "parameters": {"type": "object", "required": ["query"], "properties": {
                "query": {"type": "string", "description": "What, in ≤ 9 words"},
                "Sort": {"type": "string", "description": "Order", "enum": ["new", "o'ld"], "default": "new"},
                "limit": {"type": "number", "description": "Count", "minimum": 1.0, "nullable": true},
                "tags": {"type": "array", "description": "Tags", "items": {"type": "string"}},
                "near": {"type": "object", "description": "Place", "properties": {"km": {"type": "integer"}}}}}}}]""";

    private static final List<String> CONVERSATIONS = List.of("""
            [{"role": "user", "content": " Hi {{ 7 * 7 }} 😀\\n"}]""", """
            [{"role": "system", "content": "Be brief. /no_think"}, {"role": "user", "content": "Q1"},
             {"role": "assistant", "content": "<think>\\nhm\\n</think>\\n\\nA1"}, {"role": "user", "content": "Q2"},
             {"role": "assistant", "content": "A2", "reasoning_content": "because"}]""", """
            [{"role": "user", "content": "Find it"},
             {"role": "assistant", "content": "", "tool_calls": [{"id": "abcdef123", "type": "function", "function": {
               "name": "search",
               "arguments": {"query": "é<\\"", "limit": 1e-7, "tags": ["a", null], "near": {"km": 2, "ok": true}}}}]},
             {"role": "tool", "tool_call_id": "abcdef123", "content": "{\\"hits\\": []}"},
             {"role": "assistant", "content": "Nothing."}, {"role": "user", "content": "Thanks"}]""", """
            [{"role": "system", "content": [{"type": "text", "text": "S"}]},
             {"role": "user", "content": [{"type": "text", "text": "See"}, {"type": "image"}]}]""", """
            [{"role": "assistant", "content": null}, {"role": "narrator", "content": "?"}]""", "[]");

    @Test
    void everyTemplateAgreesOnEveryConversation() throws Exception {
        List<Map<String, Object>> inputs = new ArrayList<>();
        for (String messages : CONVERSATIONS) {
            for (String tools : List.of("null", TOOLS)) {
                for (String extra : List.of(
                        "\"add_generation_prompt\": true",
                        "\"add_generation_prompt\": true, \"enable_thinking\": false",
                        "\"add_generation_prompt\": false, \"enable_thinking\": true")) {
                    inputs.add(JinjaOracle.variables("{\"messages\": " + messages + ", \"tools\": " + tools + ", "
                            + extra + ", \"documents\": null, \"bos_token\": \"<s>\", \"eos_token\": \"</s>\"}"));
                }
            }
        }
        Map<String, Group> groups = new LinkedHashMap<>();
        try (DirectoryStream<Path> files =
                Files.newDirectoryStream(Assets.shared("fixtures/chat-templates"), "*.jinja")) {
            for (Path file : files) {
                groups.put(file.getFileName().toString(), new Group(List.of(Files.readString(file)), inputs));
            }
        }

        Map<String, List<Result>> results = JinjaOracle.compare(groups);

        assertThat(results).isNotEmpty().allSatisfy((name, ofTemplate) -> {
            for (Result result : ofTemplate) {
                assertThat(result.ours().text())
                        .as("%s: %s", name, result.ours().error())
                        .isEqualTo(result.jinja().text());
            }
            assertThat(ofTemplate).as(name).anyMatch(result -> result.jinja().text() != null);
        });
    }
}
