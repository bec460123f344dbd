package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.Folders.token;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.warmpath.prompt.tokenizer.Oracle.Question;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares with the Hugging Face libraries, which see each text whole and cache no segments. */
class AutoTokenizerAgreementTest {
    private static final String AS_WRITTEN = "{'tokenizer_class':'PreTrainedTokenizerFast'}";
    private static final List<String> MARKERS = List.of(
            "<s>", "</s>", "<|endoftext|>", "<l>", "<r>", "<w>", "<n>", "<n>>", "the<", "e\u0301.", "<new>", "<bos>");
    private static final String STRIPPING =
            token("<l>", "lstrip") + "," + token("<r>", "rstrip special") + "," + token("\\n\\n", "");
    private static final String NORMALIZED =
            token("<n>", "normalized") + "," + token("<n>>", "") + "," + token("the<", "normalized");
    private static final String SINGLE_WORD = token("<w>", "single_word");

    private static Oracle oracle;

    @TempDir
    static Path temporary;

    @BeforeAll
    static void startOracle() throws IOException {
        oracle = new Oracle();
    }

    @AfterAll
    static void stopOracle() {
        oracle.close();
    }

    @ParameterizedTest
    @CsvSource({
        "smollm2, true", "gpt2, true", "qwen3, true", "llama3_1, true",
        "gptoss, true", "deepseek_v3, true", "gemma3, true", "llama2, true"
    })
    void realTokenizers(String name, boolean fast) throws IOException {
        Path folder = Assets.tokenizer(name);
        if (name.equals("gpt2")) {
            // Its class is known only from config.json.
            Path copy = Files.createDirectory(temporary.resolve("gpt2"));
            Files.copy(folder.resolve("tokenizer.json"), copy.resolve("tokenizer.json"));
            Folders.write(copy, "config.json", "{'model_type':'gpt2'}");
            folder = copy;
        }
        List<String> added = TokenizerFile.read(folder.resolve("tokenizer.json"))
                .entry("added_tokens")
                .findValuesAsText("content");
        List<String> firstAndLast = new ArrayList<>(added.subList(0, Math.min(200, added.size())));
        firstAndLast.addAll(added.subList(Math.max(0, added.size() - 20), added.size()));
        assertAgreement(folder, fast, firstAndLast, 1500);
    }

    static Stream<Arguments> variants() throws IOException {
        String nfc = "'normalizer':{'type':'NFC'}";
        String decoder = "'added_tokens_decoder':{'9':" + token("<r>", "lstrip").replace("'id':0,", "")
                + ",'5':{'content':'<new>'},'7':{'content':'</s>','rstrip':true,'special':true}}";
        String tokens = "{'added_tokens':[" + STRIPPING + "]}";
        return Stream.of(
                arguments("digits", "smollm2", "{}", AS_WRITTEN, true),
                arguments("stripping", "gpt2", tokens, AS_WRITTEN, true),
                arguments("single word", "gpt2", added(STRIPPING, SINGLE_WORD), AS_WRITTEN, true),
                arguments(
                        "normalized tokens",
                        "gpt2",
                        "{" + nfc + ",'added_tokens':[" + NORMALIZED + "," + token("e\u0301.", "normalized") + "]}",
                        AS_WRITTEN,
                        true),
                arguments(
                        "normalized tokens with options",
                        "gpt2",
                        added(STRIPPING, token("<w>", "normalized single_word"), token("<n>", "normalized rstrip")),
                        AS_WRITTEN,
                        true),
                arguments(
                        "Roberta's post-processor",
                        "gpt2",
                        "{'post_processor':{'type':'RobertaProcessing','sep':['a',2],'cls':['b',7],"
                                + "'trim_offsets':true,'add_prefix_space':false}}",
                        AS_WRITTEN,
                        true),
                arguments(
                        "an unknown pattern",
                        "gpt2",
                        "{'pre_tokenizer':" + Folders.splitting(List.of(SplitPatterns.LLAMA_3.replace("1,3", "1,2")))
                                + "}",
                        AS_WRITTEN,
                        false),
                arguments("decoder over the file", "gpt2", tokens, "{'tokenizer_class':'X'," + decoder + "}", true),
                arguments(
                        "decoder instead of the file",
                        "gpt2",
                        tokens,
                        "{'tokenizer_class':'GPT2TokenizerFast'," + decoder + "}",
                        true),
                arguments(
                        "special tokens named only in the configuration",
                        "gpt2",
                        "{}",
                        "{'tokenizer_class':'GPT2Tokenizer','add_bos_token':true,'add_eos_token':true,"
                                + "'additional_special_tokens':['<new>'],'image_token':'<w>','pad_token':'<n>',"
                                + "'eos_token':{'__type':'AddedToken','content':'<l>','lstrip':true}}",
                        true),
                arguments(
                        "prefix space",
                        "gpt2",
                        "{}",
                        "{'tokenizer_class':'GPT2Tokenizer','add_prefix_space':true}",
                        false),
                arguments(
                        "Qwen 2's class",
                        "smollm2",
                        "{}",
                        "{'tokenizer_class':'Qwen2Tokenizer','eos_token':'</s>'," + decoder + "}",
                        true),
                arguments("Qwen 3.5's class", "gpt2", "{}", "{'tokenizer_class':'Qwen3_5Tokenizer'}", true),
                arguments("Llama 2 as written", "llama2", tokens, AS_WRITTEN, true),
                arguments(
                        "Llama, legacy", "llama2", tokens, "{'tokenizer_class':'LlamaTokenizer','legacy':true}", true),
                arguments(
                        "Metaspace that splits",
                        "llama2",
                        "{'normalizer':null,'pre_tokenizer':{'type':'Metaspace','replacement':'▁','prepend_scheme':'first'}}",
                        AS_WRITTEN,
                        true),
                arguments(
                        "no byte fallback",
                        "llama2",
                        "{'model':{'byte_fallback':false},'added_tokens':[" + STRIPPING + "]}",
                        AS_WRITTEN,
                        false),
                arguments(
                        "general, marking only the start",
                        "llama2",
                        "{'model':{'byte_fallback':false},'normalizer':null,'pre_tokenizer':{'type':'Metaspace','replacement':'▁','prepend_scheme':'first'}}",
                        AS_WRITTEN,
                        false),
                arguments(
                        "line breaks beside stripping tokens",
                        "llama2",
                        tokens,
                        "{'tokenizer_class':'GemmaTokenizer'}",
                        true),
                arguments("SentencePiece, single word", "llama2", added(STRIPPING, SINGLE_WORD), AS_WRITTEN, true),
                arguments("Llama, not legacy", "llama2", tokens, "{'tokenizer_class':'LlamaTokenizer'}", true),
                arguments(
                        "Llama, no prefix space",
                        "llama2",
                        "{}",
                        "{'tokenizer_class':'LlamaTokenizer','add_prefix_space':false,'add_bos_token':false}",
                        true),
                arguments("general, normalized tokens", "llama2", added(STRIPPING, NORMALIZED), AS_WRITTEN, false),
                arguments(
                        "general, single word", "llama2", added(STRIPPING, SINGLE_WORD, NORMALIZED), AS_WRITTEN, false),
                arguments("Gemma's class", "llama2", "{}", "{'tokenizer_class':'GemmaTokenizer'}", true),
                arguments(
                        "truncation in the file",
                        "llama2",
                        "{'truncation':{'max_length':8,'strategy':'LongestFirst','direction':'Right','stride':0},'model':{'byte_fallback':false}}",
                        AS_WRITTEN,
                        false),
                arguments(
                        "Unigram",
                        "llama2",
                        "{'model':{'type':'Unigram','unk_id':0,'vocab':[['<unk>',0.0],['<s>',0.0],['▁',-2.0],"
                                + "['a',-3.0],['the',-1.0],['▁the',-1.5]]}}",
                        AS_WRITTEN,
                        false),
                arguments(
                        "WordPiece",
                        "gpt2",
                        "{'normalizer':{'type':'Lowercase'},'pre_tokenizer':{'type':'BertPreTokenizer'},"
                                + "'model':{'type':'WordPiece','unk_token':'?','continuing_subword_prefix':'##',"
                                + "'max_input_chars_per_word':100,'vocab':{'?':0,'the':1,'##a':2,'hello':3}}}",
                        AS_WRITTEN,
                        false));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void variants(String title, String base, String changes, String config, boolean fast) throws IOException {
        assertAgreement(Folders.variant(temporary, base, changes, config), fast, MARKERS, 300);
    }

    @ParameterizedTest
    @CsvSource({"granite, GPT2Tokenizer", "qwen2, LlamaTokenizerFast", "qwen3_5, Qwen2Tokenizer", "llama, GPT2Tokenizer"
    })
    void theModelTypeCanOverruleTheClass(String modelType, String tokenizerClass) throws IOException {
        String changes = "{'pre_tokenizer':" + Folders.splitting(List.of(SplitPatterns.GPT_OSS)) + "}";
        Path folder = Folders.variant(temporary, "gpt2", changes, "{'tokenizer_class':'" + tokenizerClass + "'}");
        Folders.write(folder, "config.json", "{'model_type':'" + modelType + "'}");
        assertAgreement(folder, true, MARKERS, 300);
    }

    @Test
    void olderFilesAddTokens() throws IOException {
        Path folder = Folders.variant(temporary, "gpt2", "{}", AS_WRITTEN);
        Folders.write(folder, "added_tokens.json", "{'<new>':60001,'<n>':60000}");
        Folders.write(folder, "special_tokens_map.json", "{'pad_token':{'content':'<r>','rstrip':true}}");
        assertAgreement(folder, true, MARKERS, 300);
    }

    static Stream<String> scannersCutWhereThePatternsDo() throws IOException {
        List<String> preTokenizers = new ArrayList<>();
        for (String pattern : List.of(
                SplitPatterns.GPT_2,
                SplitPatterns.LLAMA_3,
                SplitPatterns.QWEN_2,
                SplitPatterns.QWEN_3_5,
                SplitPatterns.GPT_OSS,
                SplitPatterns.TEKKEN,
                SplitPatterns.KIMI)) {
            preTokenizers.add(Folders.splitting(List.of(pattern)));
        }
        preTokenizers.add(preTokenizers.get(1).replace("'Isolated','invert':false", "'Removed','invert':true"));
        preTokenizers.add(preTokenizers.get(0).replace("[{", "[{'type':'Digits','individual_digits':true},{"));
        preTokenizers.add(Folders.splitting(SplitPatterns.DEEPSEEK));
        return preTokenizers.stream();
    }

    /** Stricter than comparing ids, since a vocabulary rarely has a token that spans a misplaced cut. */
    @ParameterizedTest(name = "{index}")
    @MethodSource
    void scannersCutWhereThePatternsDo(String preTokenizer) throws IOException {
        Path folder = Folders.variant(temporary, "gpt2", "{'pre_tokenizer':" + preTokenizer + "}", AS_WRITTEN);
        TokenizerFile file = TokenizerFile.read(folder.resolve("tokenizer.json"));
        Scanner scanner =
                requireNonNull(SplitPatterns.scannerFor(Pipeline.steps(file.entry("pre_tokenizer"), "pretokenizers")));
        SegmentEncoder encoder =
                requireNonNull(ByteLevelEncoder.ifRecognised(file, AutoTokenizerRules.apply(folder, file)));
        List<String> texts = new RandomText(2, List.of()).texts(3000, 30);
        int[][] expected = oracle.ask(folder, Question.PRE_TOKEN_LENGTHS, texts);
        for (int i = 0; i < expected.length; i++) {
            byte[] text = texts.get(i).getBytes(UTF_8);
            assertSame(texts.get(i), lengths(scanner, text, 0, text.length).toArray(), expected[i]);
            for (int at = 1; at < text.length; at++) {
                if (encoder.canCut(text, 0, at, text.length)) {
                    IntStream apart =
                            IntStream.concat(lengths(scanner, text, 0, at), lengths(scanner, text, at, text.length));
                    assertSame(texts.get(i), apart.toArray(), expected[i]);
                }
            }
        }
    }

    @Test
    void normalizationEqualsTheLibrarys() throws IOException {
        Path folder = Folders.variant(temporary, "gpt2", "{'normalizer':{'type':'NFC'}}", AS_WRITTEN);
        List<String> texts = new ArrayList<>(new RandomText(3, List.of()).texts(2000, 30));
        for (int block = 0; block < 0x20000; block += 64) {
            texts.add(IntStream.range(block, block + 64)
                    .filter(c -> c < 0xD800 || c >= 0xE000)
                    .mapToObj(Character::toString)
                    .map(c -> Normalizer.normalize(c, Normalizer.Form.NFD) + "a" + c + "\u0323")
                    .collect(Collectors.joining()));
        }
        int[][] expected = oracle.ask(folder, Question.NORMAL_FORM, texts);
        for (int i = 0; i < expected.length; i++) {
            byte[] text = texts.get(i).getBytes(UTF_8);
            String normal = new String(Nfc.normalize(text, 0, text.length, () -> false), UTF_8);
            assertSame(texts.get(i), normal.codePoints().toArray(), expected[i]);
        }
    }

    private static void assertAgreement(Path folder, boolean fast, List<String> addedTokens, int shortTexts)
            throws IOException {
        RandomText random = new RandomText(1, addedTokens);
        List<String> texts = new ArrayList<>(random.texts(shortTexts, 40));
        texts.addAll(
                Stream.generate(() -> random.ascii(200)).limit(shortTexts / 5).toList());
        String document = new RandomText(4, List.of()).text(10 * shortTexts);
        texts.addAll(List.of(document, document + random.text(20), random.text(20) + document));
        for (String alphabet :
                List.of("a", "ab", "etaoinshr", " ", " \n", "=-", "中文的是", "中龦é▁ a", "\n", "\t\n", "0123456789")) {
            texts.add(random.run(alphabet, 3000));
        }
        int[][] expected = oracle.ask(folder, Question.IDS, texts);
        int[][] wrapped = oracle.ask(folder, Question.IDS_WITH_SPECIAL_TOKENS, texts.subList(0, 50));

        SegmentCache cache = new SegmentCache(64 << 20, new Random(5));
        Tokenizer tokenizer = Tokenizer.load(folder, cache);
        assertThat(tokenizer.isFastPath()).isEqualTo(fast);
        for (int pass = 0; pass < 2; pass++) {
            long misses = cache.misses();
            for (int i = 0; i < expected.length; i++) {
                assertSame(texts.get(i), tokenizer.encode(texts.get(i), false), expected[i]);
            }
            assertThat(cache.misses() > misses).as("only the first pass misses").isEqualTo(pass == 0);
        }
        for (int i = 0; i < wrapped.length; i++) {
            assertSame(texts.get(i), tokenizer.encode(texts.get(i), true), wrapped[i]);
        }
    }

    private static void assertSame(String text, int[] actual, int[] expected) throws IOException {
        if (!Arrays.equals(actual, expected)) {
            String start = JsonFiles.JSON.writeValueAsString(text.substring(0, Math.min(200, text.length())));
            assertThat(actual)
                    .as("%s, from index %d", start, Arrays.mismatch(actual, expected))
                    .isEqualTo(expected);
        }
    }

    private static IntStream lengths(Scanner scanner, byte[] text, int from, int to) {
        IntStream.Builder lengths = IntStream.builder();
        for (int start = from; start < to; ) {
            int end = scanner.end(text, start, to);
            lengths.add(end - start);
            start = end;
        }
        return lengths.build();
    }

    private static String added(String... tokens) {
        return "{'added_tokens':[" + String.join(",", tokens) + "]}";
    }
}
