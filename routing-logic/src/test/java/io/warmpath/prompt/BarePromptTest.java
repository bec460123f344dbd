package io.warmpath.prompt;

import static io.warmpath.prompt.Requests.NOW;
import static io.warmpath.prompt.Requests.asking;
import static io.warmpath.prompt.Requests.encode;
import static io.warmpath.prompt.Requests.ids;
import static io.warmpath.prompt.Requests.model;
import static io.warmpath.prompt.Requests.parse;
import static io.warmpath.prompt.Requests.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.render.RequestFormat;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Completions, embeddings and /generate, on Llama 3's tokenizer because it adds a BOS token. */
class BarePromptTest {
    private static final int BOS = 128_000;
    private static final int HELLO = 9906;
    private static final int WORLD = 1917;

    private final PromptEncoder llama = model("llama3_1");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            VLLM   | COMPLETIONS | {'prompt':'Hello world'}                            | [128000, 9906, 1917] | 3
            VLLM   | COMPLETIONS | {'prompt':'Hello world','add_special_tokens':false} | [9906, 1917]         | 2
            VLLM   | COMPLETIONS | {'prompt':['Hello','Hello world'],'stop':'x'}       | [128000, 9906]       | 5
            VLLM   | COMPLETIONS | {'prompt':[5,6]}                                    | [5, 6]               | 2
            VLLM   | COMPLETIONS | {'prompt':[[5,6],[7]]}                              | [5, 6]               | 3
            VLLM   | COMPLETIONS | {'prompt':''}                                       | [128000]             | 1
            VLLM   | COMPLETIONS | {'prompt':'','add_special_tokens':false}            | []                   | 0
            VLLM   | EMBEDDINGS  | {'input':'Hello world'}                             | [128000, 9906, 1917] | 3
            VLLM   | EMBEDDINGS  | {'input':['Hello','Hello'],'add_special_tokens':false} | [9906]            | 2
            VLLM   | EMBEDDINGS  | {'input':[[5,6],[7,8]]}                             | [5, 6]               | 4
            SGLANG | COMPLETIONS | {'prompt':'Hello world','add_special_tokens':false} | [128000, 9906, 1917] | 3
            SGLANG | COMPLETIONS | {'prompt':[[5,6],[7]]}                              | [5, 6]               | 3
            SGLANG | EMBEDDINGS  | {'input':['Hello world','Hello']}                   | [128000, 9906, 1917] | 5
            SGLANG | EMBEDDINGS  | {'input':[5,6]}                                     | [5, 6]               | 2
            SGLANG | GENERATE    | {'text':'Hello world'}                              | [128000, 9906, 1917] | 3
            SGLANG | GENERATE    | {'text':['Hello','Hello']}                          | [128000, 9906]       | 4
            SGLANG | GENERATE    | {'input_ids':[5,6],'text':null}                     | [5, 6]               | 2
            SGLANG | GENERATE    | {'input_ids':[[5],[6,7]]}                           | [5]                  | 3
            SGLANG | CHAT        | {'messages':[],'input_ids':[5,6]}                   | [5, 6]               | 2
            VLLM   | CHAT        | {'messages':[],'kv_transfer_params':{'prompt_token_ids':[5,6]}} | [5, 6]   | 2
            """)
    void routesOnTheFirstSequenceAndCountsThemAll(
            String engineName, RequestFormat api, String body, String first, int total)
            throws UnreadableRequestException {
        EngineAdapter engine = Engines.parse(engineName);
        Prompt prompt = encode(llama, engine, api, body);

        assertThat(Arrays.toString(ids(prompt))).isEqualTo(first);
        assertThat(prompt.matchable()).isEqualTo(prompt.length());
        assertThat(prompt.totalTokens()).isEqualTo(total);
        assertThat(prompt.exact()).isTrue();
    }

    @Test
    void aCachedTextFollowsEachRequestsOwnSpecialTokenSetting() throws UnreadableRequestException {
        String body = "{'prompt':'" + "Hello world ".repeat(2000) + "','add_special_tokens':%b}";
        for (int round = 0; round < 2; round++) {
            int[] on = ids(encode(llama, Engines.VLLM, RequestFormat.COMPLETIONS, body.formatted(true)));
            int[] off = ids(encode(llama, Engines.VLLM, RequestFormat.COMPLETIONS, body.formatted(false)));

            assertThat(on).startsWith(BOS, HELLO, WORLD).containsOnlyOnce(BOS);
            assertThat(off).isEqualTo(Arrays.copyOfRange(on, 1, on.length));
        }
    }

    @ParameterizedTest
    @FieldSource("io.warmpath.engine.registry.Engines#ALL")
    void aChatHasOneBosToken(EngineAdapter engine) throws UnreadableRequestException {
        String continued = "{'messages':[{'role':'user','content':'Hi'},{'role':'assistant','content':'Hello'}],"
                + "'continue_final_message':true,'add_generation_prompt':false}";

        assertThat(ids(encode(llama, engine, RequestFormat.CHAT, asking("'Hi'"))))
                .startsWith(BOS)
                .containsOnlyOnce(BOS);
        assertThat(ids(encode(llama, engine, RequestFormat.CHAT, continued)))
                .containsOnlyOnce(BOS)
                .endsWith(HELLO);
    }

    @Test
    void embeddingsOfAChatHaveNoGenerationPrompt() throws UnreadableRequestException {
        assertThat(text(model("qwen3"), Engines.VLLM, RequestFormat.EMBEDDINGS, asking("'Hi'")))
                .isEqualTo("<|im_start|>user\nHi<|im_end|>\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            COMPLETIONS | 'prompt':'Hello big world'                          | [128000, 1917]
            COMPLETIONS | 'prompt':'Hello big world','truncation_side':'right' | [128000, 9906]
            COMPLETIONS | 'prompt':'Hello big world','truncation_side':'left'  | [2466, 1917]
            COMPLETIONS | 'prompt':[5,6,7]                                    | [6, 7]
            EMBEDDINGS  | 'input':'Hello big world'                           | [128000, 9906]
            """)
    void truncatesAsVllmDoes(RequestFormat api, String fields, String kept) throws UnreadableRequestException {
        Prompt prompt = encode(llama, Engines.VLLM, api, "{'truncate_prompt_tokens':2," + fields + "}");

        assertThat(Arrays.toString(ids(prompt))).isEqualTo(kept);
        assertThat(prompt.totalTokens()).isEqualTo(2);
    }

    @ParameterizedTest
    @FieldSource("io.warmpath.engine.registry.Engines#ALL")
    void aStoredHistoryHidesWhereTheTokensStand(EngineAdapter engine) throws UnreadableRequestException {
        Prompt prompt =
                encode(llama, engine, RequestFormat.RESPONSES, "{'input':'Hi','previous_response_id':'resp_1'}");

        assertThat(prompt.matchable()).isZero();
        assertThat(prompt.exact()).isFalse();
    }

    @Test
    void outOfTimeGivesTheTruePrefixAndAnEstimate() throws UnreadableRequestException {
        String words = IntStream.range(0, 20_000).mapToObj(i -> "late" + i).collect(Collectors.joining(" "));
        ParsedRequest request = parse(RequestFormat.COMPLETIONS, "{'prompt':'" + words + "'}");
        AtomicInteger checks = new AtomicInteger();

        Prompt partial = llama.encode(request, Engines.VLLM, NOW, () -> checks.incrementAndGet() > 10);
        Prompt whole = llama.encode(request, Engines.VLLM, NOW, () -> false);

        assertThat(partial.outOfTime()).isTrue();
        assertThat(partial.exact()).isFalse();
        assertThat(partial.length()).isBetween(100, whole.length() / 2);
        assertThat(ids(partial)).isEqualTo(Arrays.copyOf(whole.ids(), partial.length()));
        assertThat(partial.totalTokens()).isBetween(whole.length() / 2, whole.length() * 2);
    }
}
