package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TokenizerTest {
    private static final String DOCUMENT = new RandomText(1, List.of()).text(60_000);

    private final SegmentCache cache = new SegmentCache(16 << 20, new Random(1));

    @TempDir
    Path temporary;

    @ParameterizedTest
    @ValueSource(strings = {"gpt2", "llama2"})
    void aDocumentIsFoundAgainWhateverSurroundsIt(String base) throws IOException {
        Path folder = small(base);
        Tokenizer tokenizer = Tokenizer.load(folder, cache);
        tokenizer.encode(DOCUMENT + " Who wrote it?", false);
        long segments = cache.misses();
        assertThat(segments).isGreaterThan(20);

        tokenizer.encode(DOCUMENT + " When?", false);
        assertThat(cache.misses() - segments).isEqualTo(1);

        String introduced = "Read this first. ".repeat(70) + DOCUMENT;
        assertThat(tokenizer.encode(introduced, false))
                .isEqualTo(Folders.uncached(folder).encode(introduced, false));
        assertThat(cache.misses() - segments).isLessThan(segments / 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"smollm2", "llama2"})
    void idleThreadsEncodeALongNewTextAheadOfItsOwner(String base) throws IOException {
        Path folder = small(base);
        String text = new RandomText(2, List.of("<|im_start|>", "</s>")).ascii(250_000);
        int[] expected = Folders.uncached(folder).encode(text, false);
        // A helper that runs at once leaves the owner nothing more to encode.
        List<Runnable> tasks = new ArrayList<>();
        Executor atOnce = task -> {
            tasks.add(task);
            task.run();
        };
        SegmentCache shared = new SegmentCache(64 << 20, new Random(1), new IdleThreads(atOnce, () -> 2));
        Tokenizer tokenizer = Tokenizer.load(folder, shared);

        assertThat(tokenizer.encode(text, false)).isEqualTo(expected);
        assertThat(tasks).hasSize(2);
        assertThat(shared.hits()).isGreaterThan(shared.misses() * 3 / 4);

        assertThat(tokenizer.encode(text, false)).isEqualTo(expected);
        assertThat(tasks).as("helpers after a text that was cached").hasSize(2);
    }

    /** Their ids fill the word cache's ring several times, so old entries must not be believed. */
    @Test
    void wordsOfManyTokensComeOutTheSameLongAfterTheyWereCached() throws IOException {
        Tokenizer tokenizer = Folders.uncached(small("gpt2"));
        Random random = new Random(1);
        StringBuilder words = new StringBuilder();
        for (int word = 0; word < 40_000; word++) {
            random.ints(30, 'a', 'z' + 1).forEach(words.append(' ')::appendCodePoint);
        }
        int[] merged = tokenizer.encode(words.toString(), false);

        assertThat(merged).hasSizeGreaterThan(600_000);
        assertThat(tokenizer.encode(words.toString(), false)).isEqualTo(merged);
    }

    @Test
    void helpersThatRaceOrComeLateChangeNoIds() throws IOException {
        Path folder = small("gpt2");
        Tokenizer plain = Folders.uncached(folder);
        List<Runnable> late = new ArrayList<>();
        Executor racing = task -> {
            late.add(task);
            new Thread(task).start();
        };
        Tokenizer helped =
                Tokenizer.load(folder, new SegmentCache(64 << 20, new Random(1), new IdleThreads(racing, () -> 3)));
        for (int seed = 0; seed < 4; seed++) {
            String text = new RandomText(seed, List.of()).text(150_000);
            assertThat(helped.encode(text, false)).isEqualTo(plain.encode(text, false));
            late.forEach(Runnable::run);
        }
        assertThat(late).isNotEmpty();
    }

    @Test
    void aLaterTurnEncodesOnlyWhatIsNew() throws IOException {
        Tokenizer tokenizer = Tokenizer.load(small("smollm2"), cache);
        String turn = "<|im_start|>user\nThis is the message with the number %d in it.<|im_end|>\n";
        tokenizer.encode(turn.formatted(1) + turn.formatted(2), false);
        tokenizer.encode(turn.formatted(1) + turn.formatted(2) + turn.formatted(3), false);
        assertThat(cache.hits()).isEqualTo(2);
        assertThat(cache.misses()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpt2", "llama2"})
    void specialTokensAreAddedOnceAndOnlyWhenAsked(String name) throws IOException {
        int bos = 99_999;
        String template = "{'type':'TemplateProcessing','pair':[],'single':[{'SpecialToken':{'id':'B','type_id':0}},"
                + "{'Sequence':{'id':'A','type_id':0}}],'special_tokens':{'B':{'id':'B','ids':[" + bos
                + "],'tokens':['<s>']}}}";
        Tokenizer tokenizer =
                Tokenizer.load(Folders.variant(temporary, name, "{'post_processor':" + template + "}", "{}"), cache);
        int[] with = tokenizer.encode(DOCUMENT, true);
        long misses = cache.misses();
        int[] without = tokenizer.encode(DOCUMENT, false);

        assertThat(with).startsWith(bos).containsOnlyOnce(bos);
        assertThat(without).isEqualTo(Arrays.copyOfRange(with, 1, with.length));
        assertThat(tokenizer.encode(DOCUMENT, true)).isEqualTo(with);
        assertThat(cache.misses()).isEqualTo(misses);
    }

    /** Added tokens that swallow white space, and markers put before the text, are what make caches inexact. */
    @ParameterizedTest
    @CsvSource({
        "gpt2, GPT2Tokenizer",
        "smollm2, Qwen2Tokenizer",
        "llama2, LlamaTokenizer",
        "llama2, GemmaTokenizer",
        "llama2, PreTrainedTokenizerFast"
    })
    void cachedEqualsUncachedAsAConversationGrows(String base, String tokenizerClass) throws IOException {
        String changes = "{'added_tokens':[" + Folders.token("<l>", "lstrip") + "," + Folders.token("<r>", "rstrip")
                + "," + Folders.token("<s>", "special") + "]}";
        Path folder = Folders.variant(temporary, base, changes, "{'tokenizer_class':'" + tokenizerClass + "'}");
        Tokenizer uncached = Folders.uncached(folder);
        Tokenizer cached = Tokenizer.load(folder, cache);
        RandomText markers = new RandomText(6, List.of("<l>", "<r>", "<s>"));
        RandomText prose = new RandomText(7, List.of());
        StringBuilder conversation = new StringBuilder();
        for (int turn = 0; turn < 20; turn++) {
            String message = prose.text(turn % 5 == 0 ? 2000 : 40);
            conversation.append(markers.text(20)).append(message);
            for (String text : List.of(conversation.toString(), message, "<s>" + message)) {
                assertThat(cached.encode(text, turn % 2 == 0)).isEqualTo(uncached.encode(text, turn % 2 == 0));
            }
        }
        assertThat(cache.hits()).isGreaterThan(cache.misses());
    }

    @Test
    void anEncodedLoneSurrogateLeavesTheLibrarysOtherTokensAlone() throws IOException {
        Tokenizer general = Folders.uncached(general());
        byte[] text = "😀\0\uFFFD😀".getBytes(UTF_8);
        System.arraycopy(HexFormat.of().parseHex("eda080"), 0, text, 5, 3);
        TokenBuffer out = new TokenBuffer();
        general.encode(text, 0, text.length, false, out, () -> false);
        assertThat(out.copyFrom(0)).isEqualTo(general.encode("😀\0\uFFFD😀", false));
    }

    @Test
    void tokenizersSharingACacheKeepTheirOwnIds() throws IOException {
        for (String base : List.of("gpt2", "smollm2")) {
            Path folder = small(base);
            assertThat(Tokenizer.load(folder, cache).encode(DOCUMENT, false))
                    .isEqualTo(Folders.uncached(folder).encode(DOCUMENT, false));
        }
    }

    @Test
    void aFullCacheStaysInBoundsAndKeepsWhatIsRecent() throws IOException {
        SegmentCache small = new SegmentCache(1 << 20, new Random(1));
        Tokenizer tokenizer = Tokenizer.load(small("gpt2"), small);
        for (String text : new RandomText(2, List.of()).texts(1000, 600)) {
            tokenizer.encode(text, false);
            long misses = small.misses();
            tokenizer.encode(text, false);
            assertThat(small.misses()).isEqualTo(misses);
        }
        assertThat(small.bytesHeld()).isBetween(750L << 10, 1L << 20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpt2", "llama2"})
    void outOfTimeGivesAPrefixAndSpoilsNothing(String base) throws IOException {
        Path folder = small(base);
        int[] whole = Folders.uncached(folder).encode(DOCUMENT, true);
        Tokenizer tokenizer = Tokenizer.load(folder, cache);
        byte[] text = DOCUMENT.getBytes(UTF_8);
        TokenBuffer out = new TokenBuffer();

        int reached = tokenizer.encode(text, 0, text.length, true, out, afterChecks(10));

        assertThat(reached).isStrictlyBetween(0, text.length);
        assertThat(out.copyFrom(0))
                .isEqualTo(Arrays.copyOf(whole, out.size()))
                .isEqualTo(tokenizer.encode(new String(text, 0, reached, UTF_8), true));
        assertThat(tokenizer.encode(DOCUMENT, true)).isEqualTo(whole);
    }

    @Test
    void timeRunsOutAmongCacheHitsToo() throws IOException {
        Tokenizer tokenizer = Tokenizer.load(general(), cache);
        byte[] text = "<s>a".repeat(1000).getBytes(UTF_8);

        assertThat(tokenizer.encode(text, 0, text.length, false, new TokenBuffer(), afterChecks(10)))
                .isEqualTo(10 * "<s>a".length() + "<s>".length());
    }

    @Test
    void aTenMegabyteWordIsEncodedOrAbandoned() throws IOException {
        Tokenizer tokenizer = Tokenizer.load(small("gpt2"), cache);
        String word = "the".repeat(3_500_000);
        TokenBuffer out = new TokenBuffer();
        assertThat(tokenizer.encode(word.getBytes(UTF_8), 0, word.length(), false, out, afterChecks(5)))
                .isZero();
        assertThat(out.size()).isZero();

        int[] expected = new int[3_500_000];
        Arrays.fill(expected, tokenizer.encode("the", false)[0]);
        assertThat(Arrays.mismatch(tokenizer.encode(word, false), expected)).isEqualTo(-1);
    }

    /** Work that is quadratic in the length of a run would take hours. */
    @ParameterizedTest(name = "{index}")
    @MethodSource("io.warmpath.prompt.tokenizer.AsciiWindowTest#scanners")
    @Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void tenMegabyteRunsAreScannedToTheirEnd(Scanner scanner) {

        int[] bounds = new int[2048];
        for (String unit : List.of("a", "A", "中A", " ", "\n ", "=", "7", "\0")) {
            byte[] run = unit.repeat(10_000_000 / unit.getBytes(UTF_8).length).getBytes(UTF_8);
            int reached = 0;
            while (reached < run.length) {
                reached = bounds[scanner.scan(run, reached, run.length, bounds)];
            }
            assertThat(reached).isEqualTo(run.length);
        }
    }

    @Test
    void textPastALimitStopsTheEncoding() throws IOException {
        Tokenizer general = Tokenizer.load(general(), cache);
        assertThatThrownBy(() -> general.encode("Hi<s>" + "a".repeat(GeneralEncoder.MAX_SEGMENT_BYTES + 1), false))
                .hasMessageContaining("from byte 5 on");
        assertThatThrownBy(() -> general.encode("a".repeat(10_000_000), false)).hasMessageContaining("from byte 0 on");

        Tokenizer nfc = Folders.uncached(Folders.variant(temporary, "gpt2", "{'normalizer':{'type':'NFC'}}", "{}"));
        String marks = "\u0301\u0323".repeat(Nfc.MAX_RUN_BYTES / 4);
        assertThat(nfc.encode(marks, false)).isNotEmpty();
        assertThatThrownBy(() -> nfc.encode(marks + "\u0301", false)).hasMessageContaining("unbroken run");
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpt2", "llama2", "general"})
    void onlyTheGivenRangeIsRead(String base) throws IOException {
        Tokenizer tokenizer = Folders.uncached(small(base));
        for (String text : new RandomText(3, List.of("<s>", "<|endoftext|>")).texts(300, 10)) {
            byte[] padded = ("xx" + text + "s>xxxxxxxxxxxxxxxxxx").getBytes(UTF_8);
            TokenBuffer out = new TokenBuffer();
            tokenizer.encode(padded, 2, padded.length - 20, false, out, () -> false);
            assertThat(out.copyFrom(0)).isEqualTo(tokenizer.encode(text, false));
        }
    }

    @Test
    void malformedUtf8IsReadToItsEnd() throws IOException {
        Random random = new Random(4);
        for (List<String> patterns : List.of(
                List.of(SplitPatterns.GPT_2),
                List.of(SplitPatterns.QWEN_2),
                List.of(SplitPatterns.GPT_OSS),
                SplitPatterns.DEEPSEEK)) {
            String changes = "{'normalizer':{'type':'NFC'},'pre_tokenizer':" + Folders.splitting(patterns) + "}";
            Tokenizer tokenizer = Folders.uncached(Folders.variant(temporary, "gpt2", changes, "{}"));
            byte[] noise = new byte[200_000];
            random.nextBytes(noise);
            assertThat(tokenizer.encode(noise, 0, noise.length, false, new TokenBuffer(), () -> false))
                    .isEqualTo(noise.length);
        }
        byte[] noise = new byte[200_000];
        random.nextBytes(noise);
        assertThat(Folders.uncached(small("llama2"))
                        .encode(noise, 0, noise.length, false, new TokenBuffer(), () -> false))
                .isEqualTo(noise.length);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpt2", "llama2", "general"})
    void threadsDoNotDisturbEachOther(String base) throws Exception {
        Path folder = small(base);
        List<String> texts = new RandomText(5, List.of()).texts(200, 400);
        Tokenizer alone = Folders.uncached(folder);
        Object[] expected =
                texts.stream().map(text -> alone.encode(text, false)).toArray();
        Tokenizer shared = Tokenizer.load(folder, new SegmentCache(128 << 10, new Random(1)));
        Callable<Object[]> encodeAll =
                () -> texts.stream().map(text -> shared.encode(text, false)).toArray();
        ExecutorService threads = Executors.newFixedThreadPool(4);
        try {
            for (Future<Object[]> result : threads.invokeAll(Collections.nCopies(4, encodeAll))) {
                assertThat(result.get()).isEqualTo(expected);
            }
        } finally {
            threads.shutdown();
        }
    }

    @Test
    void djlsTelemetryIsNotOnTheClassPath() {
        ClassLoader loader = getClass().getClassLoader();
        assertThat(loader.getResource("ai/djl/huggingface/tokenizers/jni/TokenizersLibrary.class"))
                .isNotNull();
        assertThat(loader.getResource("ai/djl/util/Ec2Utils.class")).isNull();
    }

    private Path general() throws IOException {
        return Folders.variant(temporary, "llama2", "{'model':{'ignore_merges':true}}", "{}");
    }

    private Path small(String base) throws IOException {
        return base.equals("general") ? general() : Folders.variant(temporary, base, "{}", "{}");
    }

    private static BooleanSupplier afterChecks(int allowed) {
        AtomicInteger checks = new AtomicInteger();
        return () -> checks.incrementAndGet() > allowed;
    }
}
