package io.warmpath.stages;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.engine.registry.Engines;
import io.warmpath.index.BlockHasher;
import io.warmpath.jinja.Template;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.render.Utf8Buffer;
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

/**
 * From a body to its block keys, with Qwen3's tokenizer and template. Prompts of either size take turns through the same
 * 400 KB of text, as a processor would learn one small prompt by heart.
 */
@State(Scope.Benchmark)
public class PromptStages {
    private static final ZonedDateTime NOW = Instant.EPOCH.atZone(ZoneOffset.UTC);
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int ALL_KILOBYTES = 400;

    @Param({"40", "400"})
    public int kilobytes;

    private final BlockHasher keys = new BlockHasher(new SplittableRandom(1));
    private final RecentConversations recent = new RecentConversations(64 << 20, new SplittableRandom(1));
    private final Utf8Buffer rendered = new Utf8Buffer(1 << 20);
    private final List<Map<String, Object>> variables = new ArrayList<>();
    private final List<byte[]> bodies = new ArrayList<>();
    private final List<byte[]> texts = new ArrayList<>();
    private final List<int[]> ids = new ArrayList<>();
    private final List<byte[]> turns = new ArrayList<>();
    private Template template;
    private Tokenizer uncached;
    private Tokenizer cached;
    private PromptEncoder encoder;
    private int calls;

    @Setup
    public void prepare() throws IOException {
        Path folder = Assets.tokenizer("qwen3");
        template = Template.compile(
                JSON.readTree(folder.resolve("tokenizer_config.json").toFile())
                        .get("chat_template")
                        .asText());
        uncached = Tokenizer.load(folder, new SegmentCache(0, new SplittableRandom(1)));
        cached = Tokenizer.load(folder, new SegmentCache(64 << 20, new SplittableRandom(1)));
        encoder = PromptEncoder.load(folder, null);
        List<Map<String, String>> all = Texts.messages(ALL_KILOBYTES);
        int each = all.size() * kilobytes / ALL_KILOBYTES;
        for (int first = 0; first < all.size(); first += each) {
            addPrompt(all.subList(first, first + each));
        }
    }

    private void addPrompt(List<Map<String, String>> messages) throws IOException {
        Map<String, Object> request = Map.of("messages", messages, "add_generation_prompt", true);
        String text = template.render(request, NOW);
        variables.add(request);
        bodies.add(JSON.writeValueAsBytes(request));
        texts.add(text.getBytes(UTF_8));
        ids.add(cached.encode(text, false));
        for (String question : List.of("Why is that so?", "What comes next?")) {
            List<Map<String, String>> longer = new ArrayList<>(messages);
            longer.add(Map.of("role", "user", "content", question));
            turns.add(JSON.writeValueAsBytes(Map.of("messages", longer)));
        }
    }

    private <T> T next(List<T> inputs) {
        return inputs.get(calls++ % inputs.size());
    }

    @Benchmark
    public Object parse() throws UnreadableRequestException {
        byte[] body = next(bodies);
        return ParsedRequest.parse(RequestFormat.CHAT, body, 0, body.length);
    }

    @Benchmark
    public int render() {
        rendered.clear();
        template.render(next(variables), NOW, rendered::append);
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
        byte[] text = next(texts);
        TokenBuffer out = new TokenBuffer(0);
        tokenizer.encode(text, 0, text.length, false, out, () -> false);
        return out;
    }

    @Benchmark
    public long[] hash() {
        int[] tokens = next(ids);
        return keys.ofTokens(tokens, tokens.length, 16, null, null);
    }

    /** All the stages, for a known conversation whose last message has changed. */
    @Benchmark
    public long[] nextTurn() throws UnreadableRequestException {
        byte[] turn = next(turns);
        ParsedRequest request = ParsedRequest.parse(RequestFormat.CHAT, turn, 0, turn.length, recent);
        Prompt prompt = encoder.encode(request, Engines.VLLM, NOW, () -> false);
        long[] blockKeys = keys.ofTokens(prompt.ids(), prompt.length(), 16, null, null, prompt.lastKeys());
        request.release();
        return blockKeys;
    }
}
