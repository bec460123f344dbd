package io.warmpath.prompt;

import static io.warmpath.prompt.Requests.RECORDED;
import static io.warmpath.prompt.Requests.asking;
import static io.warmpath.prompt.Requests.encode;
import static io.warmpath.prompt.Requests.ids;
import static io.warmpath.prompt.Requests.model;
import static io.warmpath.prompt.Requests.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.testing.Assets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** What other routers got wrong about chats, and settings that no recording covers. */
class ChatPromptTest {
    private final PromptEncoder qwen = model("qwen3");

    @ParameterizedTest
    @FieldSource("io.warmpath.engine.registry.Engines#ALL")
    void chatsThatShareASystemPromptEachExtendOnlyThemselves(EngineAdapter engine) throws UnreadableRequestException {
        String opening = "{'messages':[{'role':'system','content':'Bake.'},{'role':'user','content':'Loaf %d?'}";
        String laterTurns = ",{'role':'assistant','content':'Yes.'},{'role':'user','content':'Why?'}";
        List<int[]> firstTurns = new ArrayList<>();
        for (int chat = 0; chat < 20; chat++) {
            firstTurns.add(ids(encode(qwen, engine, RequestFormat.CHAT, opening.formatted(chat) + "]}")));
        }

        for (int chat = 0; chat < 20; chat++) {
            int[] later = ids(encode(qwen, engine, RequestFormat.CHAT, opening.formatted(chat) + laterTurns + "]}"));
            assertThat(firstTurns)
                    .filteredOn(first -> Arrays.mismatch(first, later) == first.length)
                    .containsExactly(firstTurns.get(chat));
        }
    }

    @ParameterizedTest
    @FieldSource("io.warmpath.engine.registry.Engines#ALL")
    void keepsTheOrderOfAToolsProperties(EngineAdapter engine) throws UnreadableRequestException {
        String body = "{'messages':[{'role':'user','content':'Hi'}],"
                + "'tools':[{'type':'function','function':{'name':'f','parameters':{'properties':%s}}}]}";

        assertThat(text(qwen, engine, RequestFormat.CHAT, body.formatted("{'z':{},'a':{}}")))
                .contains("{\"z\": {}, \"a\": {}}");
        assertThat(text(qwen, engine, RequestFormat.CHAT, body.formatted("{'a':{},'z':{}}")))
                .contains("{\"a\": {}, \"z\": {}}");
    }

    @ParameterizedTest
    @FieldSource("io.warmpath.engine.registry.Engines#ALL")
    void everyApiGivesOneQuestionTheSamePrompt(EngineAdapter engine) throws UnreadableRequestException {
        String prompt = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n";

        assertThat(text(qwen, engine, RequestFormat.CHAT, asking("'Hi'"))).isEqualTo(prompt);
        assertThat(text(qwen, engine, RequestFormat.MESSAGES, asking("'Hi'"))).isEqualTo(prompt);
        assertThat(text(qwen, engine, RequestFormat.RESPONSES, "{'input':'Hi'}"))
                .isEqualTo(prompt);
    }

    @ParameterizedTest
    @FieldSource("io.warmpath.engine.registry.Engines#ALL")
    void aRequestsKeywordsBeatTheServersDefaults(EngineAdapter engine) throws Exception {
        ModelFiles files = ModelFiles.load(
                Assets.tokenizer("smollm2"), RECORDED.resolve("parts.jinja"), new SegmentCache(0, new Random(1)));
        PromptEncoder encoder = new PromptEncoder(files, Map.of("house", "rye", "enable_thinking", false));
        String body = "{'messages':[{'role':'user','content':'Hi'}],'chat_template_kwargs':{'house':'spelt'}}";

        assertThat(text(encoder, engine, RequestFormat.CHAT, body)).endsWith("switches: True, False, , , spelt");
    }

    @Test
    void aRequestMayBringItsOwnTemplate() throws UnreadableRequestException {
        String messages = "{'messages':[{'role':'user','content':'Hi'}],";
        String template = "'chat_template':'<{{ messages[0].content }}>'";

        assertThat(text(qwen, Engines.VLLM, RequestFormat.CHAT, messages + template + "}"))
                .isEqualTo("<Hi>");
        assertThat(text(
                        qwen,
                        Engines.SGLANG,
                        RequestFormat.CHAT,
                        messages + "'chat_template_kwargs':{" + template + "}}"))
                .isEqualTo("<Hi>");
    }

    @Test
    void sglangTranslatesALowEffortForNemotron(@TempDir Path folder) throws Exception {
        String template = "{{ low_effort }}.{{ truncate_history_thinking }}";
        PromptEncoder nemotron = Requests.load("smollm2", Files.writeString(folder.resolve("t.jinja"), template));
        String body = "{'messages':[{'role':'user','content':'Hi'}],'reasoning_effort':'low'}";

        assertThat(text(nemotron, Engines.SGLANG, RequestFormat.CHAT, body)).isEqualTo("True.");
        assertThat(text(nemotron, Engines.VLLM, RequestFormat.CHAT, body)).isEqualTo(".");
    }

    @Test
    void aPromptIsNotChangedByTheNextOne() throws UnreadableRequestException {
        Prompt first = encode(qwen, Engines.VLLM, RequestFormat.CHAT, asking("'Rye'"));
        int[] before = ids(first);

        encode(qwen, Engines.VLLM, RequestFormat.CHAT, asking("'Spelt'"));

        assertThat(ids(first)).isEqualTo(before);
    }
}
