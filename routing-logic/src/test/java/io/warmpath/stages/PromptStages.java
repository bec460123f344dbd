package io.warmpath.stages;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.index.BlockKeys;
import io.warmpath.prompt.Api;
import io.warmpath.prompt.Engine;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.dialect.Utf8Buffer;
import io.warmpath.prompt.template.Template;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.prompt.tokenizer.TokenBuffer;
import io.warmpath.prompt.tokenizer.Tokenizer;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** From a body to its block keys, with Qwen3's tokenizer and template. */
@State(Scope.Benchmark)
public class PromptStages {
    private static final ZonedDateTime NOW = Instant.EPOCH.atZone(ZoneOffset.UTC);

    @Param({"40", "400"})
    public int kilobytes;

    private final BlockKeys keys = new BlockKeys(new SplittableRandom(1));
    private Map<String, Object> variables;
    private Template template;
    private Tokenizer uncached;
    private Tokenizer cached;
    private byte[] body;
    private byte[] text;
    private int[] ids;
    private final RecentConversations recent = new RecentConversations(64 << 20, new SplittableRandom(1));
    private final List<byte[]> turns = new ArrayList<>();
    private PromptEncoder encoder;
    private int calls;

    @Setup
    public void prepare() throws IOException {
        Path folder = Assets.tokenizer("qwen3");
        ObjectMapper json = new ObjectMapper();
        variables = Map.of("messages", Texts.messages(kilobytes), "add_generation_prompt", true);
        body = json.writeValueAsBytes(variables);
        template = Template.compile(
                json.readTree(folder.resolve("tokenizer_config.json").toFile())
                        .get("chat_template")
                        .asText());
        text = template.render(variables, NOW).getBytes(UTF_8);
        uncached = Tokenizer.load(folder, new SegmentCache(0, new SplittableRandom(1)));
        cached = Tokenizer.load(folder, new SegmentCache(64 << 20, new SplittableRandom(1)));
        ids = cached.encode(new String(text, UTF_8), false);
        encoder = PromptEncoder.load(folder, null);
        for (String question : List.of("Why is that so?", "What comes next?")) {
            List<Map<String, String>> messages = new ArrayList<>(Texts.messages(kilobytes));
            messages.add(Map.of("role", "user", "content", question));
            turns.add(json.writeValueAsBytes(Map.of("messages", messages)));
        }
    }

    @Benchmark
    public Object parse() throws UnreadableRequestException {
        return ParsedRequest.parse(Api.CHAT, body, 0, body.length);
    }

    private final Utf8Buffer rendered = new Utf8Buffer(1 << 20);

    @Benchmark
    public int render() {
        rendered.clear();
        template.render(variables, NOW, rendered::append);
        return rendered.size();
    }

    /** No segment is cached, but its words have been seen. */
    @Benchmark
    public Object tokenizeNew() {
        return tokens(uncached);
    }

    @Benchmark
    public Object tokenizeRepeated() {
        return tokens(cached);
    }

    private TokenBuffer tokens(Tokenizer tokenizer) {
        TokenBuffer out = new TokenBuffer(0);
        tokenizer.encode(text, 0, text.length, false, out, () -> false);
        return out;
    }

    /** All the stages for a turn whose conversation is known, and whose last message differs each time. */
    @Benchmark
    public long[] nextTurn() throws UnreadableRequestException {
        byte[] turn = turns.get(calls++ % turns.size());
        ParsedRequest request = ParsedRequest.parse(Api.CHAT, turn, 0, turn.length, recent);
        Prompt prompt = encoder.encode(request, Engine.VLLM, NOW, () -> false);
        long[] blockKeys = keys.ofTokens(prompt.ids(), prompt.length(), 16, null, null, prompt.lastKeys());
        request.release();
        return blockKeys;
    }

    @Benchmark
    public long[] hash() {
        return keys.ofTokens(ids, ids.length, 16, null, null);
    }
}
