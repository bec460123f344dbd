package io.warmpath.prompt;

import static io.warmpath.prompt.Requests.asking;
import static io.warmpath.prompt.Requests.parse;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.render.RequestFormat;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParsedRequestTest {
    private static final String SYSTEM = "{'role':'system','content':'Bake.'}";

    @Test
    void readsTheFieldsThatRoutingNeeds() throws UnreadableRequestException {
        ParsedRequest request = parse(
                RequestFormat.RESPONSES,
                "{'model':'base:sql','stream':true,'previous_response_id':'resp_1','lora_path':['sql']}");

        assertThat(request.model()).isEqualTo("base:sql");
        assertThat(request.streams()).isTrue();
        assertThat(request.storesResponse()).isTrue();
        assertThat(request.previousResponseId()).isEqualTo("resp_1");
        assertThat(request.loraPath()).isEqualTo("sql");
        assertThat(parse(RequestFormat.RESPONSES, "{'store':false}").storesResponse())
                .isFalse();
        assertThat(parse(RequestFormat.CHAT, "{'store':true}").storesResponse()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"{}", "{'model':''}", "{'model':null}"})
    void everyWayToNameNoModelIsTheSame(String body) throws UnreadableRequestException {
        assertThat(parse(RequestFormat.CHAT, body).model()).isNull();
    }

    @Test
    void onlySglangSeparatesByExtraKey() throws UnreadableRequestException {
        ParsedRequest both = parse(RequestFormat.CHAT, "{'cache_salt':'a','extra_key':'b'}");

        assertThat(Engines.VLLM.cacheSalt(both)).isEqualTo("a");
        assertThat(Engines.SGLANG.cacheSalt(both)).isEqualTo("a\0b");
        assertThat(Engines.SGLANG.cacheSalt(parse(RequestFormat.CHAT, "{'cache_salt':''}")))
                .isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            COMPLETIONS | {'logprobs':1}                                 | true  | true
            COMPLETIONS | {'echo':true,'logprobs':1}                     | false | false
            CHAT        | {'prompt_logprobs':0}                          | false | true
            GENERATE    | {'return_logprob':true}                        | true  | true
            GENERATE    | {'return_logprob':true,'logprob_start_len':0}  | true  | false
            """)
    void promptLogprobsSkipTheCache(RequestFormat api, String body, boolean vllm, boolean sglang)
            throws UnreadableRequestException {
        assertThat(Engines.VLLM.readsCache(parse(api, body))).isEqualTo(vllm);
        assertThat(Engines.SGLANG.readsCache(parse(api, body))).isEqualTo(sglang);
    }

    @Test
    void readsOnlyItsSliceAndKeepsNoBytes() throws UnreadableRequestException {
        byte[] bytes = "xx{\"model\":\"m\"}yy".getBytes(UTF_8);

        ParsedRequest request = ParsedRequest.parse(RequestFormat.CHAT, bytes, 2, bytes.length - 4);
        Arrays.fill(bytes, (byte) 0);

        assertThat(request.model()).isEqualTo("m");
    }

    @Test
    void textHoldsToolsRolesCallsAndEveryMessage() throws UnreadableRequestException {
        String body = "{'messages':[" + SYSTEM + ",{'role':'user','content':'Rye?'},"
                + "{'role':'assistant','reasoning':'Heat.','tool_calls':[{'function':{'arguments':'{}'}}]}],"
                + "'tools':[{'z':1,'a':2}]}";

        assertThat(routedText(RequestFormat.CHAT, body))
                .isEqualTo("z\n1\na\n2\nsystem\nBake.\nuser\nRye?\nassistant\nHeat.\nfunction\narguments\n{}\n");
    }

    @Test
    void textOfEachApiHoldsItsPrompt() throws UnreadableRequestException {
        assertThat(routedText(RequestFormat.RESPONSES, "{'input':'Rye?','instructions':'Bake.'}"))
                .isEqualTo("Bake.\nuser\nRye?\n");
        assertThat(routedText(RequestFormat.COMPLETIONS, "{'prompt':['Rye','Spelt']}"))
                .isEqualTo("RyeSpelt");
        assertThat(routedText(RequestFormat.EMBEDDINGS, "{'input':'Rye'}")).isEqualTo("Rye");
        assertThat(routedText(RequestFormat.GENERATE, "{'input_ids':[65,66]}")).isEqualTo("\0\0\0A\0\0\0B");
    }

    @Test
    void textIgnoresWhatAnthropicsClientsChangeInOldTurns() throws UnreadableRequestException {
        String body =
                "{'system':[{'type':'text','text':'x-anthropic-billing-header: %d'},{'type':'text','text':'Bake.'}],"
                        + "'messages':[{'role':'user','content':%s}%s]}";
        String first = body.formatted(1, "[{'type':'text','text':'Rye?','cache_control':{'type':'ephemeral'}}]", "");
        String second = body.formatted(2, "'Rye?'", ",{'role':'assistant','content':'Yes.'}");

        assertThat(routedText(RequestFormat.MESSAGES, first)).isEqualTo("Bake.\nuser\nRye?\n");
        assertThat(routedText(RequestFormat.MESSAGES, second)).isEqualTo("Bake.\nuser\nRye?\nassistant\nYes.\n");
    }

    @Test
    void textHoldsAHashOfEachImage() throws UnreadableRequestException {
        String body = asking("[{'type':'image_url','image_url':{'url':'" + "A".repeat(10_000) + "%s'}}]");

        assertThat(routedText(RequestFormat.CHAT, body.formatted("1")))
                .matches("user\n[0-9a-f]{1,16}\n")
                .isNotEqualTo(routedText(RequestFormat.CHAT, body.formatted("2")));
    }

    private static String routedText(RequestFormat api, String body) throws UnreadableRequestException {
        return UTF_8.decode(parse(api, body).text()).toString();
    }
}
