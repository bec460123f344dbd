package io.warmpath.prompt;

import static io.warmpath.prompt.Requests.asking;
import static io.warmpath.prompt.Requests.encode;
import static io.warmpath.prompt.Requests.ids;
import static io.warmpath.prompt.Requests.load;
import static io.warmpath.prompt.Requests.model;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.render.RequestFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Prompts with images or audio: true tokens up to the first item, and a hash of the content beyond it. */
class MediaTest {
    private static final String TEMPLATE = """
            {% for message in messages %}<|im_start|>{{ message.role }}
            {% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}\
            {{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}\
            {% endfor %}{% endif %}<|im_end|>
            {% endfor %}""";

    private static PromptEncoder encoder;

    @BeforeAll
    static void loadModel(@TempDir Path folder) throws IOException {
        encoder = load("smollm2", Files.writeString(folder.resolve("vision.jinja"), TEMPLATE));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            VLLM   | CHAT      | {'type':'image_url','image_url':{'url':'data:image/png;base64,@'}}
            VLLM   | CHAT      | {'type':'input_audio','input_audio':{'data':'@','format':'wav'}}
            VLLM   | CHAT      | {'image_url':'data:image/png;base64,@'}
            VLLM   | RESPONSES | {'type':'input_image','image_url':'data:image/png;base64,@'}
            VLLM   | MESSAGES  | {'type':'image','source':{'type':'base64','media_type':'image/png','data':'@'}}
            SGLANG | CHAT      | {'type':'image_url','image_url':{'url':'data:image/png;base64,@'}}
            SGLANG | CHAT      | {'type':'audio_url','audio_url':{'url':'data:audio/wav;base64,@'}}
            SGLANG | CHAT      | {'type':'input_audio','input_audio':{'data':'@','format':'wav'}}
            SGLANG | RESPONSES | {'type':'input_image','image_url':'data:image/png;base64,@'}
            SGLANG | MESSAGES  | {'type':'image','source':{'type':'base64','media_type':'image/png','data':'@'}}
            """)
    void matchesByTokensThenByContent(String engineName, RequestFormat api, String item)
            throws UnreadableRequestException {
        EngineAdapter engine = Engines.parse(engineName);
        String body = "{'%s':[{'role':'user','content':[{'type':'text','text':'Look at this loaf'},%s]}%%s]}"
                .formatted(api == RequestFormat.RESPONSES ? "input" : "messages", item);
        String laterTurns = ",{'role':'assistant','content':'Burnt.'},{'role':'user','content':'Why?'}";

        Prompt first = encode(encoder, engine, api, body.replace("@", "AAAA").formatted(""));
        Prompt later = encode(encoder, engine, api, body.replace("@", "AAAA").formatted(laterTurns));
        Prompt other = encode(encoder, engine, api, body.replace("@", "BBBB").formatted(""));

        int[] before = ids(encode(
                encoder, engine, RequestFormat.COMPLETIONS, "{'prompt':'<|im_start|>user\\nLook at this loaf'}"));
        assertThat(ids(first)).startsWith(before);
        assertThat(first.matchable()).isEqualTo(before.length - 1);
        assertThat(first.exact()).isFalse();
        assertThat(ids(later)).startsWith(ids(first)).hasSizeGreaterThan(first.length());
        assertThat(Arrays.mismatch(ids(first), ids(other))).isEqualTo(before.length);
    }

    @Test
    void aStringTemplateHasVllmsPlaceholderBeforeTheText() throws UnreadableRequestException {
        Prompt prompt = encode(
                model("qwen3"),
                Engines.VLLM,
                RequestFormat.CHAT,
                asking("[{'type':'text','text':'Look'},{'type':'image_url','image_url':{'url':'a'}}]"));

        int[] opening = {151_644, 872, 198};
        assertThat(ids(prompt)).startsWith(opening);
        assertThat(prompt.ids()[opening.length]).isNegative();
        assertThat(prompt.matchable()).isEqualTo(opening.length - 1);
    }

    @Test
    void generateMatchesUpToItsPlaceholder() throws UnreadableRequestException {
        String body = "{'text':'Hello world<image>What is it?','image_data':'%s'}";

        Prompt one = encode(encoder, Engines.SGLANG, RequestFormat.GENERATE, body.formatted("a"));
        Prompt other = encode(encoder, Engines.SGLANG, RequestFormat.GENERATE, body.formatted("b"));

        assertThat(ids(one)).startsWith(19_556, 905);
        assertThat(Arrays.mismatch(ids(one), ids(other))).isEqualTo(2);
        assertThat(one.exact()).isFalse();
    }

    @Test
    void sglangKeepsASessionsPromptWithImagesApartFromItsFirstToken() throws UnreadableRequestException {
        String turn =
                "{'role':'user','content':[{'type':'text','text':'Look'},{'type':'image_url','image_url':{'url':'a'}}]}";
        String text = "{'role':'user','content':'Why?'}";
        String body = "{'session_id':'s','messages':[%s]}";

        Prompt first = encode(encoder, Engines.SGLANG, RequestFormat.CHAT, body.formatted(turn));
        Prompt sameImages = encode(encoder, Engines.SGLANG, RequestFormat.CHAT, body.formatted(turn + "," + text));
        Prompt oneMore = encode(encoder, Engines.SGLANG, RequestFormat.CHAT, body.formatted(turn + "," + turn));
        Prompt none = encode(encoder, Engines.SGLANG, RequestFormat.CHAT, body.formatted(text));

        assertThat(first.matchable()).isZero();
        assertThat(ids(sameImages)).startsWith(ids(first));
        assertThat(Arrays.mismatch(ids(first), ids(oneMore))).isZero();
        assertThat(none.matchable()).isEqualTo(none.length());
    }

    @Test
    void thousandsOfItemsTakeBoundedMemory() throws UnreadableRequestException {
        String items = String.join(",", Collections.nCopies(20_000, "{'type':'image_url','image_url':{'url':'a'}}"));

        assertThat(encode(encoder, Engines.VLLM, RequestFormat.CHAT, asking("[" + items + "]"))
                        .length())
                .isBetween(20_000, 400_000);
    }
}
