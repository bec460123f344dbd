package io.warmpath.server.engine.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.index.BlockHasher;
import io.warmpath.index.MemoryBudget;
import io.warmpath.index.events.KvEventIndex;
import io.warmpath.index.events.WorkerBlocks;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.prompt.tokenizer.TokenBuffer;
import io.warmpath.server.security.BodyEdit;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Jazzer's targets, each with the inputs that it starts from. Any exception that a caller would not expect is a finding. */
public final class Fuzzing {
    private static final ZonedDateTime NOW = Instant.EPOCH.atZone(ZoneOffset.UTC);

    private Fuzzing() {}

    private static Path tokenizer(String name) {
        return Path.of(System.getProperty("tokenizers"), name);
    }

    private static void seed(Stream<byte[]> inputs) throws IOException {
        for (byte[] input : inputs.toList()) {
            Files.write(Path.of("corpus", "seed-" + Arrays.hashCode(input)), input);
        }
    }

    private static void seed(String... inputs) throws IOException {
        seed(Stream.of(inputs).map(input -> input.getBytes(UTF_8)));
    }

    /** The JSON reader, the splice, and both engines' rules for every API. */
    public static final class Request {
        private static PromptEncoder encoder;

        private Request() {}

        public static void fuzzerInitialize() throws IOException {
            encoder = PromptEncoder.load(tokenizer("qwen3"), null);
            seed("""
     {"role":"assistant","content":"<think>t</think>a <|im_end|>"},{"role":"user","content":"é b"},{"role":"tool","content":"r"}]}""");
            seed(
                    """
                    {"model":"m","tools":[{"type":"function","function":{"name":"f","parameters":{"type":"object","$defs":{},"properties":{"a":{"type":"int"}}}}}],
                    "tool_choice":"none","messages":[{"role":"system","content":"s"},{"role":"user","content":[{"type":"text","text":"é\\ud83d\\ude00"},
                    {"type":"image_url","image_url":{"url":"x"}}]},{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}}]},
                    {"role":"tool","content":"r"}],"continue_final_message":false,"chat_template_kwargs":{"enable_thinking":false},"cache_salt":"s"}""",
                    "{\"prompt\":[[1,2],[3]],\"input\":\"a\",\"text\":[\"b\"],\"truncate_prompt_tokens\":1,\"add_special_tokens\":true,\"n\":-1.5e3}",
                    """
                    {"instructions":"i","input":[{"role":"user","content":[{"type":"input_text","text":"t"}]},{"type":"function_call","name":"f","arguments":"{}","call_id":"1"},
                    {"type":"function_call_output","call_id":"1","output":"o"}],"system":[{"type":"text","text":"s"}],"messages":[{"role":"assistant","content":
                    [{"type":"thinking","thinking":"t"},{"type":"tool_use","id":"1","name":"f","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"r"}]}]}""");
        }

        public static void fuzzerTestOneInput(byte[] body) {
            requireSameAsLaterTurn(body);
            ByteBuffer edited = new BodyEdit("renamed", own -> "salted").applyTo(ByteBuffer.wrap(body));
            for (RequestFormat api : RequestFormat.values()) {
                for (EngineAdapter engine : Engines.ALL) {
                    try {
                        ParsedRequest request = ParsedRequest.parse(api, body, 0, body.length);
                        requireEdited(edited);
                        encoder.encode(request, engine, NOW, () -> false);
                        request.text();
                    } catch (UnreadableRequestException expected) {
                        // It would be placed by load.
                    }
                }
            }
        }

        /** After two turns that differ from it in one byte or none, a body must come out as it does alone. */
        private static void requireSameAsLaterTurn(byte[] input) {
            String opening = "{\"messages\":[{\"role\":\"user\",\"content\":\"" + "word ".repeat(220) + "\"},";
            byte[] body = Bytes.concat(opening.getBytes(UTF_8), input);
            byte[] earlier = body.clone();
            earlier[body.length - 1 - Math.floorMod(Arrays.hashCode(input), input.length + 1)] ^=
                    (byte) (input.length & 1);
            RecentConversations recent = new RecentConversations(1 << 20, new SplittableRandom(1));
            outcome(earlier, recent);
            outcome(earlier, recent);
            if (!outcome(body, recent).equals(outcome(body, RecentConversations.none()))) {
                throw new IllegalStateException("an earlier turn changed the result");
            }
        }

        private static String outcome(byte[] body, RecentConversations recent) {
            try {
                ParsedRequest request = ParsedRequest.parse(RequestFormat.CHAT, body, 0, body.length, recent);
                try {
                    Prompt prompt = encoder.encode(request, Engines.VLLM, NOW, () -> false);
                    return Arrays.toString(Arrays.copyOf(prompt.ids(), prompt.length()));
                } finally {
                    request.release();
                }
            } catch (UnreadableRequestException e) {
                return e.reason().toString();
            }
        }

        private static void requireEdited(ByteBuffer edited) {
            try {
                ParsedRequest request =
                        ParsedRequest.parse(RequestFormat.CHAT, edited.array(), edited.arrayOffset(), edited.limit());
                if (!"renamed".equals(request.model()) || !"salted".equals(Engines.VLLM.cacheSalt(request))) {
                    throw new IllegalStateException("the splice missed");
                }
            } catch (UnreadableRequestException e) {
                throw new IllegalStateException("the splice broke the body", e);
            }
        }
    }

    public static final class Template {
        private static final Map<String, Object> VARIABLES =
                Map.of("messages", List.of(Map.of("role", "user", "content", "Hé, you")), "n", 3L, "x", 1.5);

        private Template() {}

        public static void fuzzerInitialize() throws IOException {
            seed(
                    "{%- for m in messages[::-1] if m.role != 'a' %}{{ loop.index0 ~ m['content'].split(',')[0] | trim | upper }}{% break %}{% else %}{% endfor -%}",
                    "{% macro f(a, b=2) %}{{ a * b }}{% endmacro %}{% set ns = namespace(a=[1, (2,), {'k': x}]) %}{{ f(n) ~ ns.a | tojson(indent=2) }}{# c #}",
                    "{{ '%5.2f %s' % (x, n) }}{{ '{:>8,d}'.format(n ** 9) }}{{ range(n) | map('string') | join('-') if n is odd else strftime_now('%d %b') }}",
                    "{% filter indent(n) %}{{ messages | selectattr('role', 'in', ['user']) | list | dictsort }}{{ 'a b' | wordwrap(1) | center(9) }}{% endfilter %}{% raw %}{{{% endraw %}");
        }

        public static void fuzzerTestOneInput(byte[] source) {
            try {
                io.warmpath.jinja.Template.compile(new String(source, UTF_8)).render(VARIABLES, NOW, piece -> {});
            } catch (TemplateException expected) {
                // It would be reported, with its line.
            }
        }
    }

    /** Each family of scanner, with and without the segment cache. */
    public static final class Tokenizer {
        private static final List<io.warmpath.prompt.tokenizer.Tokenizer> PAIRS = new ArrayList<>();

        private Tokenizer() {}

        public static void fuzzerInitialize() throws IOException {
            for (String name : List.of("qwen3", "gptoss", "deepseek_v3", "smollm2")) {
                for (int cacheBytes : List.of(0, 1 << 20)) {
                    PAIRS.add(io.warmpath.prompt.tokenizer.Tokenizer.load(
                            tokenizer(name), new SegmentCache(cacheBytes, new SplittableRandom(1))));
                }
            }
            seed(
                    "<|im_start|>user\nIt's  12345 ÉCOLE e\u0301, 你好。カタカナ😀\r\n\t</think> x/y<|end|>",
                    "word, ".repeat(600));
        }

        public static void fuzzerTestOneInput(byte[] input) {
            // The renderer hands over only well-formed text.
            byte[] text = new String(input, UTF_8).getBytes(UTF_8);
            for (int i = 0; i < PAIRS.size(); i += 2) {
                if (!Arrays.equals(ids(i, text), ids(i + 1, text))) {
                    throw new IllegalStateException("the cache changed the ids");
                }
            }
        }

        private static int[] ids(int tokenizer, byte[] text) {
            TokenBuffer out = new TokenBuffer();
            PAIRS.get(tokenizer).encode(text, 0, text.length, true, out, () -> false);
            return Arrays.copyOf(out.array(), out.size());
        }
    }

    /** The decoder, and the index behind it. */
    public static final class Event {
        private static final KvEventIndex INDEX =
                new KvEventIndex(new BlockHasher(new SplittableRandom(1)), () -> 0, MemoryBudget.UNLIMITED);
        private static final EventStats COUNTERS = new EventStats();

        private Event() {}

        public static void fuzzerInitialize() throws IOException {
            seed(Stream.of(
                    Payloads.pack(List.of(
                            1.0,
                            List.of(
                                    Arrays.asList(
                                            "BlockStored",
                                            List.of(1, 2),
                                            null,
                                            List.of(1, 2, 3, 4),
                                            2,
                                            null,
                                            "GPU",
                                            "lora",
                                            Arrays.asList(List.of("lora", "salt"), null),
                                            0,
                                            "full_attention"),
                                    Arrays.asList(
                                            "BlockStored",
                                            List.of(3),
                                            9,
                                            List.of(List.of(1, 2), List.of(2, 3)),
                                            2,
                                            null,
                                            "CPU"),
                                    List.of("BlockRemoved", List.of(1), "GPU", 0),
                                    List.of("AllBlocksCleared")),
                            0)),
                    Payloads.pack(List.of(
                            1.0,
                            List.of(
                                    Map.of(
                                            "type",
                                            "BlockStored",
                                            "block_hashes",
                                            List.of(5),
                                            "parent_block_hash",
                                            4,
                                            "token_ids",
                                            List.of(7),
                                            "block_size",
                                            1),
                                    Map.of(
                                            "type",
                                            "BlockStored",
                                            "block_hashes",
                                            List.of(4),
                                            "token_ids",
                                            List.of(6),
                                            "block_size",
                                            1,
                                            "cache_salt",
                                            "s"),
                                    Map.of("type", "BlockRemoved", "block_hashes", List.of(5)))))));
        }

        public static void fuzzerTestOneInput(byte[] payload) {
            WorkerBlocks blocks = INDEX.addWorker(0);
            BatchDecoder decoder = new BatchDecoder("fuzzed", blocks, COUNTERS);
            decoder.apply(payload);
            decoder.apply(payload);
            blocks.reset();
        }
    }
}
