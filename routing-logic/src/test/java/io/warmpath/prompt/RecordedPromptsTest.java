package io.warmpath.prompt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.render.RequestFormat;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The tokens that we route on, against those that {@code record_prompts.py} got from vLLM 0.32.0 and SGLang 1.0.1. */
class RecordedPromptsTest {
    /** This version refuses these, and we do not: other versions serve them, and a refusal costs the worker nothing. */
    private static final Set<String> TOLERATED = Set.of(
            "vLLM CHAT: empty tool list",
            "vLLM RESPONSES: output without ids",
            "vLLM RESPONSES: custom tool with a grammar");

    @TestFactory
    Stream<DynamicTest> vllm() throws IOException {
        return cases(Engines.VLLM);
    }

    @TestFactory
    Stream<DynamicTest> sglang() throws IOException {
        return cases(Engines.SGLANG);
    }

    private static Stream<DynamicTest> cases(EngineAdapter engine) throws IOException {
        List<JsonNode> recorded = Requests.recorded(engine);
        assertThat(recorded).filteredOn(each -> each.has("token_ids")).hasSizeGreaterThan(250);
        return recorded.stream()
                .filter(each -> !TOLERATED.contains(name(engine, each)))
                .map(each -> DynamicTest.dynamicTest(name(engine, each), () -> check(engine, each)));
    }

    private static void check(EngineAdapter engine, JsonNode expected) throws UnreadableRequestException {
        PromptEncoder encoder = Requests.printing(expected.get("template").asText());
        ParsedRequest request =
                Requests.parseExactly(api(expected), expected.get("request").asText());
        if (expected.has("error")) {
            assertThatThrownBy(() -> encoder.encode(request, engine, Requests.NOW, () -> false), name(engine, expected))
                    .isInstanceOf(UnreadableRequestException.class);
            return;
        }
        String text = encoder.transcribe(request, engine, Requests.NOW).text();
        if (text != null) {
            assertThat(text)
                    .as(name(engine, expected))
                    .isEqualTo(expected.get("text").asText());
        }
        Prompt prompt = encoder.encode(request, engine, Requests.NOW, () -> false);
        assertThat(Requests.ids(prompt)).isEqualTo(Requests.JSON.convertValue(expected.get("token_ids"), int[].class));
        assertThat(prompt.matchable()).isEqualTo(prompt.length());
        assertThat(prompt.exact()).isTrue();
    }

    private static String name(EngineAdapter engine, JsonNode recorded) {
        return engine.name() + " " + api(recorded) + ": " + recorded.get("name").asText();
    }

    private static RequestFormat api(JsonNode recorded) {
        return RequestFormat.forPath(recorded.get("path").asText());
    }
}
