package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.LETTER;
import static io.warmpath.prompt.tokenizer.CharClasses.NFC_ACTIVE;
import static io.warmpath.prompt.tokenizer.CharClasses.NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.SIGN;
import static io.warmpath.prompt.tokenizer.CharClasses.SPACE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.prompt.tokenizer.SegmentEncoder.Position;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The fast path for byte-level BPE: optional NFC, normalized added tokens, a {@link Scanner}, then merges. */
final class ByteLevelEncoder implements SegmentEncoder {
    private final PreTokenEncoders words;
    private final boolean appliesNfc;

    private final boolean hasCuts;
    /** The pairs of bytes that occur inside a normalized added token. */
    private final BitSet joinedBytes = new BitSet();

    private ByteLevelEncoder(Scanner scanner, BpeModel model, boolean appliesNfc, List<AddedToken> normalized) {
        this.words = new PreTokenEncoders(scanner, model, new AddedTokenSplitter(normalized));
        this.appliesNfc = appliesNfc;

        hasCuts = normalized.stream().noneMatch(AddedToken::dependsOnNeighbours);
        for (AddedToken token : normalized) {
            byte[] bytes = token.content().getBytes(UTF_8);
            for (int i = 1; i < bytes.length; i++) {
                joinedBytes.set(bytePairAround(bytes, i));
            }
        }
    }

    /** Null unless every step of the pipeline is one that this class reproduces exactly. */
    static @Nullable SegmentEncoder ifRecognised(TokenizerFile file, Pipeline pipeline) throws IOException {
        Scanner scanner = SplitPatterns.scannerFor(pipeline.preTokenizers());
        if (scanner == null
                || !pipeline.normalizers().stream().allMatch(step -> Pipeline.hasType(step, "NFC"))
                || !pipeline.isPlainBpe(file)
                || !BpeModel.fits(file, 0)
                || needsUnknownToken(file, pipeline.model())) {
            return null;
        }
        boolean appliesNfc = !pipeline.normalizers().isEmpty();
        List<AddedToken> normalized = new ArrayList<>();
        for (AddedToken token : pipeline.addedTokens(true)) {
            byte[] bytes = token.content().getBytes(UTF_8);
            byte[] normal = appliesNfc ? Nfc.normalize(bytes, 0, bytes.length, () -> false) : bytes;
            if (normal == null) {
                return null;
            }
            normalized.add(token.withContent(new String(normal, UTF_8)));
        }
        return new ByteLevelEncoder(
                scanner, new BpeModel(BpeVocabulary.byteLevel(file), pipeline.ignoresMerges()), appliesNfc, normalized);
    }

    @Override
    public boolean encode(
            byte[] text, int from, int to, Position position, TokenBuffer out, BooleanSupplier outOfTime) {
        if (!appliesNfc || Nfc.firstActive(text, from, to) == to) {
            return words.encode(text, from, to, out, outOfTime);
        }
        byte[] normal = Nfc.normalize(text, from, to, outOfTime);
        return normal != null && words.encode(normal, 0, normal.length, out, outOfTime);
    }

    /**
     * Every scanner ends a pre-token between a letter or number and white space or punctuation, and looks no further
     * to decide it. The exceptions are an apostrophe, and the punctuation among the kana that DeepSeek keeps with them,
     * so only ASCII and the Chinese comma and full stop are accepted.
     */
    @Override
    public boolean canCut(byte[] text, int from, int at, int to) {
        int right = CharClasses.at(text, at, to);
        if ((right & (SPACE | SIGN)) == 0) {
            return false;
        }
        int codePoint = CharClasses.codePoint(text, at, CharClasses.width(right));
        if (codePoint == '\'' || (codePoint >= 0x80 && codePoint != '，' && codePoint != '。')) {
            return false;
        }
        int left = CharClasses.before(text, from, at);
        return (left & (LETTER | NUMBER)) != 0
                && (left & NFC_ACTIVE) == 0
                && !joinedBytes.get(bytePairAround(text, at));
    }

    @Override
    public boolean hasCuts() {
        return hasCuts;
    }

    @Override
    public boolean dependsOnPosition() {
        return false;
    }

    @Override
    public int minCachedBytes() {
        return PreTokenEncoders.MIN_CACHED_SEGMENT_BYTES;
    }

    private static boolean needsUnknownToken(TokenizerFile file, JsonNode settings) {
        return (settings.hasNonNull("unk_token")
                        || settings.path("byte_fallback").asBoolean())
                && !BpeVocabulary.BYTE_CHARACTERS
                        .chars()
                        .allMatch(c -> file.vocabulary().containsKey(Character.toString(c)));
    }

    private static int bytePairAround(byte[] text, int at) {
        return (text[at - 1] & 0xFF) << 8 | (text[at] & 0xFF);
    }
}
