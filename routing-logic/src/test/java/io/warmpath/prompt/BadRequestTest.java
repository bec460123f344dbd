package io.warmpath.prompt;

import static io.warmpath.prompt.Requests.JSON;
import static io.warmpath.prompt.Requests.NOW;
import static io.warmpath.prompt.Requests.asking;
import static io.warmpath.prompt.Requests.encode;
import static io.warmpath.prompt.Requests.ids;
import static io.warmpath.prompt.Requests.model;
import static io.warmpath.prompt.Requests.parse;
import static io.warmpath.prompt.Requests.parseExactly;
import static io.warmpath.prompt.Requests.printing;
import static io.warmpath.prompt.Requests.recorded;
import static io.warmpath.prompt.Requests.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.api.Reason;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.render.RequestFormat;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

class BadRequestTest {
    private final PromptEncoder smollm2 = model("smollm2");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CHAT        | ""                                              | MALFORMED_JSON
            CHAT        | {'messages':[                                   | MALFORMED_JSON
            CHAT        | {} {}                                           | MALFORMED_JSON
            CHAT        | []                                              | INVALID_REQUEST
            CHAT        | {}                                              | INVALID_REQUEST
            CHAT        | {'messages':'Hi'}                               | INVALID_REQUEST
            CHAT        | {'messages':[{'content':'Hi'}]}                 | INVALID_REQUEST
            CHAT        | {'messages':[{'role':'user','content':7}]}      | INVALID_REQUEST
            CHAT        | {'messages':[{'role':'user','content':'\\ud83d'}]} | INVALID_TEXT
            COMPLETIONS | {'prompt':'a\\ude00b'}                          | INVALID_TEXT
            COMPLETIONS | {'prompt':[1,-1]}                               | INVALID_REQUEST
            COMPLETIONS | {'prompt':[1,2147483648]}                       | INVALID_REQUEST
            COMPLETIONS | {'prompt':[1,'a']}                              | INVALID_REQUEST
            EMBEDDINGS  | {'input':{}}                                    | INVALID_REQUEST
            RESPONSES   | {'input':[{'type':'item_reference','id':'a'}]}  | INVALID_REQUEST
            MESSAGES    | {'messages':[{'role':'user','content':[{}]}]}   | INVALID_REQUEST
            GENERATE    | {}                                              | INVALID_REQUEST
            """)
    void namesWhatIsWrong(RequestFormat api, String body, Reason kind) {
        for (EngineAdapter engine : Engines.ALL) {
            assertFails(kind, () -> encode(smollm2, engine, api, body));
        }
    }

    @Test
    void aLoneSurrogateOutsideThePromptDoesNoHarm() throws UnreadableRequestException {
        assertThat(ids(encode(smollm2, Engines.VLLM, RequestFormat.COMPLETIONS, "{'prompt':'Hello','user':'\\ud83d'}")))
                .containsExactly(19_556);
    }

    @Test
    void nestingStopsAt256() throws UnreadableRequestException {
        IntFunction<String> nested = depth -> "{'messages':[{'role':'user','content':'Hi'}],'documents':"
                + "[".repeat(depth - 1) + "]".repeat(depth - 1) + "}";

        assertThat(text(printing("strings"), Engines.VLLM, RequestFormat.CHAT, nested.apply(256)))
                .contains("[".repeat(255));
        assertFails(Reason.TOO_DEEP, () -> parse(RequestFormat.CHAT, nested.apply(257)));
        assertFails(Reason.TOO_DEEP, () -> parse(RequestFormat.CHAT, "[".repeat(10_000_000)));
    }

    @Test
    void theLimitsCoverJsonInsideToolCalls() {
        String body = "{'messages':[{'role':'assistant','tool_calls':[{'function':{'name':'f','arguments':'"
                + "[".repeat(100_000) + "'}}]}]}";

        assertFails(Reason.INVALID_REQUEST, () -> encode(smollm2, Engines.VLLM, RequestFormat.CHAT, body));
    }

    @Test
    void theNumberOfValuesIsLimited() {
        assertFails(
                Reason.TOO_DEEP,
                () -> parse(RequestFormat.COMPLETIONS, "{'prompt':[" + "1,".repeat(2_000_000) + "1]}"));
    }

    @Test
    void aTenMegabyteWordStopsAtTheDeadlineAndIsRoutedOnWhatPrecedesIt() throws UnreadableRequestException {
        ParsedRequest request = parse(RequestFormat.CHAT, asking("'" + "a".repeat(10_000_000) + "'"));
        int[] shortWord = ids(encode(smollm2, Engines.VLLM, RequestFormat.CHAT, asking("'a'")));
        AtomicInteger checks = new AtomicInteger();

        Prompt prompt = smollm2.encode(request, Engines.VLLM, NOW, () -> checks.incrementAndGet() > 20);

        assertThat(prompt.outOfTime()).isTrue();
        assertThat(prompt.length()).isBetween(20, shortWord.length);
        assertThat(shortWord).startsWith(ids(prompt));
        assertThat(prompt.totalTokens()).isBetween(2_500_000, 2_500_100);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{{ raise_exception(messages[0].content) }}",
                "{{ messages.append(1) }}",
                "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
                "{% for"
            })
    void aFailingTemplateLeavesNothingBehind(String template) throws UnreadableRequestException {
        String body = "{'messages':[{'role':'user','content':'Hi'}],'chat_template':'printed" + template + "'}";

        assertFails(Reason.TEMPLATE_ERROR, () -> encode(smollm2, Engines.VLLM, RequestFormat.CHAT, body));
        assertThat(text(smollm2, Engines.VLLM, RequestFormat.COMPLETIONS, "{'prompt':'Hello'}"))
                .isEqualTo("Hello");
    }

    @ParameterizedTest
    @FieldSource("io.warmpath.engine.registry.Engines#ALL")
    void aModelWithoutATemplateServesOnlyCompletions(EngineAdapter engine) throws UnreadableRequestException {
        assertFails(Reason.NO_TEMPLATE, () -> encode(model("gpt2"), engine, RequestFormat.CHAT, asking("'Hi'")));
        assertThat(ids(encode(model("gpt2"), engine, RequestFormat.COMPLETIONS, "{'prompt':'Hello'}")))
                .containsExactly(15_496);
    }

    /** Any other exception fails the test. */
    @Test
    void aValueOfTheWrongTypeAnywhereGivesAPromptOrANamedFault() throws IOException {
        List<JsonNode> recorded = recorded(Engines.VLLM);
        JsonNode oddities = JSON.readTree("""
                [null, true, -1, 0, 1.5, "", "system", "tool", "text", "image", [], [null], ["a"], [[]], [{}], {},
                 {"type": "image_url"}, [{"type": "image"}], [{"type": "text"}], {"type": null}]""");
        Random random = new Random(1);
        int encoded = 0;
        for (int i = 0; i < 20_000; i++) {
            JsonNode original = recorded.get(i % recorded.size());
            JsonNode body = JSON.readTree(original.get("request").asText());
            replaceOneValue(body, oddities.get(random.nextInt(oddities.size())), random);
            PromptEncoder encoder = printing(original.get("template").asText());
            try {
                ParsedRequest request =
                        parseExactly(RequestFormat.forPath(original.get("path").asText()), body.toString());
                request.text();
                EngineAdapter engine = random.nextBoolean() ? Engines.VLLM : Engines.SGLANG;
                Prompt prompt = encoder.encode(request, engine, NOW, () -> false);
                assertThat(prompt.matchable()).isBetween(0, prompt.length());
                encoded++;
            } catch (UnreadableRequestException e) {
                assertThat(e.getMessage()).isNotBlank();
            } catch (RuntimeException e) {
                throw new AssertionError(body.toString(), e);
            }
        }

        assertThat(encoded).isBetween(4000, 16_000);
    }

    private static void replaceOneValue(JsonNode container, JsonNode value, Random random) {
        int index = random.nextInt(container.size());
        String key = container.isObject()
                ? List.copyOf(container.properties()).get(index).getKey()
                : null;
        JsonNode child = key == null ? container.get(index) : container.get(key);
        if (!child.isEmpty() && random.nextInt(6) > 0) {
            replaceOneValue(child, value, random);
        } else if (container instanceof ObjectNode object) {
            object.set(key, value);
        } else {
            ((ArrayNode) container).set(index, value);
        }
    }

    private static void assertFails(Reason kind, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        UnreadableRequestException.class,
                        e -> assertThat(e.reason()).isEqualTo(kind));
    }
}
