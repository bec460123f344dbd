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
import java.util.function.Function;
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

    /** SGLang refuses these when it has no reasoning parser. As above, we route them all the same. */
    private static final Set<String> NEED_A_REASONING_PARSER = Set.of(
            "SGLang MESSAGES: thinking on, under llama3_1",
            "SGLang MESSAGES: thinking adaptive, under llama3_1",
            "SGLang MESSAGES: thinking on, under gemma3",
            "SGLang MESSAGES: thinking adaptive, under gemma3");

    @TestFactory
    Stream<DynamicTest> vllm() throws IOException {
        return cases(Engines.VLLM, Requests.recorded(Engines.VLLM), Requests::printing);
    }

    @TestFactory
    Stream<DynamicTest> sglang() throws IOException {
        return cases(Engines.SGLANG, Requests.recorded(Engines.SGLANG), Requests::printing);
    }

    @TestFactory
    Stream<DynamicTest> vllmUnderPublishedTemplates() throws IOException {
        return cases(Engines.VLLM, published("vllm"), Requests::model);
    }

    @TestFactory
    Stream<DynamicTest> sglangUnderPublishedTemplates() throws IOException {
        return cases(Engines.SGLANG, published("sglang"), Requests::model);
    }

    /** Recorded by {@code record_published_prompts.py}, with each family's own tokenizer. They have ids but no text. */
    private static List<JsonNode> published(String engine) throws IOException {
        return Requests.lines(Requests.RECORDED.resolve("published-" + engine + ".jsonl.gz"));
    }

    private static Stream<DynamicTest> cases(
            EngineAdapter engine, List<JsonNode> recorded, Function<String, PromptEncoder> encoderOfTemplate) {
        assertThat(recorded).filteredOn(each -> each.has("token_ids")).hasSizeGreaterThan(250);
        return recorded.stream()
                .filter(each -> !TOLERATED.contains(name(engine, each)))
                .filter(each -> !NEED_A_REASONING_PARSER.contains(label(engine, each)))
                .map(each -> DynamicTest.dynamicTest(
                        label(engine, each),
                        () -> check(
                                engine,
                                encoderOfTemplate.apply(each.get("template").asText()),
                                each)));
    }

    private static void check(EngineAdapter engine, PromptEncoder encoder, JsonNode expected)
            throws UnreadableRequestException {
        ParsedRequest request =
                Requests.parseExactly(api(expected), expected.get("request").asText());
        if (expected.has("error")) {
            assertThatThrownBy(
                            () -> encoder.encode(request, engine, Requests.NOW, () -> false), label(engine, expected))
                    .isInstanceOf(UnreadableRequestException.class);
            return;
        }
        String text = encoder.transcribe(request, engine, Requests.NOW).text();
        if (text != null && expected.has("text")) {
            assertThat(text)
                    .as(label(engine, expected))
                    .isEqualTo(expected.get("text").asText());
        }
        Prompt prompt = encoder.encode(request, engine, Requests.NOW, () -> false);
        int[] ids = Requests.JSON.convertValue(expected.get("token_ids"), int[].class);
        assertThat(Requests.ids(prompt))
                .as("%s, rendered as %s", label(engine, expected), text)
                .isEqualTo(ids);
        assertThat(prompt.matchable()).isEqualTo(prompt.length());
        assertThat(prompt.exact()).isTrue();
    }

    private static String label(EngineAdapter engine, JsonNode recorded) {
        return name(engine, recorded) + ", under " + recorded.get("template").asText();
    }

    private static String name(EngineAdapter engine, JsonNode recorded) {
        return engine.name() + " " + api(recorded) + ": " + recorded.get("name").asText();
    }

    private static RequestFormat api(JsonNode recorded) {
        return RequestFormat.forPath(recorded.get("path").asText());
    }
}
