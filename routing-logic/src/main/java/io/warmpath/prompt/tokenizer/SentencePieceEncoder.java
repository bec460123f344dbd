package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.SentencePieceVocabulary.MARKER;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fast path for SentencePiece-style BPE, such as Gemma's and Llama 2's: spaces are marked, then all is merged. */
final class SentencePieceEncoder implements SegmentEncoder {
    private static final byte[] MARKER_BYTES = MARKER.getBytes(UTF_8);

    /** Lets {@link PreTokenEncoder} read whole words at a copy's end. */
    private static final int SLACK_BYTES = 16;

    /** Where the pipeline puts a space of its own. */
    private enum Prefix {
        NEVER,
        FIRST_IF_MISSING,
        EACH_IF_MISSING,
        EACH
    }

    private final Prefix prefix;
    private final UnmergedPairs pairs;
    private final List<AddedToken> lineTokens;
    private final PreTokenEncoders words;

    private SentencePieceEncoder(Prefix prefix, boolean splits, BpeVocabulary vocabulary, List<AddedToken> added) {
        this.prefix = prefix;
        pairs = new UnmergedPairs(vocabulary, splits);
        lineTokens = prefix == Prefix.NEVER ? lineTokens(added) : List.of();
        words = new PreTokenEncoders(pairs, new BpeModel(vocabulary, false), new AddedTokenSplitter(lineTokens));
    }

    /** Null unless the pipeline does nothing but mark spaces, and falls back to bytes. */
    static @Nullable SegmentEncoder ifRecognised(TokenizerFile file, Pipeline pipeline) throws IOException {
        String steps = Stream.concat(pipeline.normalizers().stream(), pipeline.preTokenizers().stream())
                .map(SentencePieceEncoder::describe)
                .collect(Collectors.joining(" "));
        Prefix prefix = switch (steps) {
            case "replace", "replace split", "metaspace:never" -> Prefix.NEVER;
            case "metaspace:first" -> Prefix.FIRST_IF_MISSING;
            case "metaspace:always" -> Prefix.EACH_IF_MISSING;
            case "prepend replace" -> Prefix.EACH;
            default -> null;
        };
        if (prefix == null
                || !pipeline.isPlainBpe(file)
                || pipeline.ignoresMerges()
                || !pipeline.model().path("byte_fallback").asBoolean()
                || !pipeline.addedTokens(true).isEmpty()) {
            return null;
        }
        boolean splits = steps.startsWith("metaspace")
                && pipeline.preTokenizers().get(0).path("split").asBoolean(true);
        BpeVocabulary vocabulary = SentencePieceVocabulary.of(file);
        return vocabulary == null ? null : new SentencePieceEncoder(prefix, splits, vocabulary, pipeline.addedTokens());
    }

    /**
     * Gemma's runs of tabs and line breaks are added tokens, and would make a segment of every line. They can be left
     * for later when no other token could overlap them.
     */
    private static List<AddedToken> lineTokens(List<AddedToken> added) {
        boolean apart = added.stream()
                .allMatch(
                        token -> !token.dependsOnNeighbours() && token.content().matches("[\\t\\n]+|[^\\t\\n]+"));
        return added.stream()
                .filter(token -> apart && token.content().matches("[\\t\\n]+"))
                .toList();
    }

    @Override
    public List<AddedToken> findsItself() {
        return lineTokens;
    }

    @Override
    public boolean encode(
            byte[] text, int from, int to, Position position, TokenBuffer out, BooleanSupplier outOfTime) {
        int marker = nextMarker(text, from, to);
        boolean missing = text[from] != ' ' && marker != from;
        boolean prefixed = position != Position.AFTER_CUT
                && switch (prefix) {
                    case NEVER -> false;
                    case FIRST_IF_MISSING -> missing && position == Position.START_OF_TEXT;
                    case EACH_IF_MISSING -> missing;
                    case EACH -> true;
                };
        if (!prefixed && marker == to) {
            return words.encode(text, from, to, out, outOfTime);
        }
        byte[] copy = new byte[to - from + SLACK_BYTES];
        copy[0] = ' ';
        int size = prefixed ? 1 : 0;
        for (int start = from; start < to; start = marker + MARKER_BYTES.length) {
            marker = nextMarker(text, start, to);
            System.arraycopy(text, start, copy, size, marker - start);
            size += marker - start;
            if (marker < to) {
                copy[size++] = ' ';
            }
        }
        return words.encode(copy, 0, size, out, outOfTime);
    }

    /** Only before visible ASCII or a space, and not after what may be a marker, so no token of any kind is cut. */
    @Override
    public boolean canCut(byte[] text, int from, int at, int to) {
        return text[at] >= ' ' && text[at - 1] != MARKER_BYTES[2] && pairs.cutsAt(text, at);
    }

    @Override
    public boolean hasCuts() {
        return true;
    }

    @Override
    public boolean dependsOnPosition() {
        return prefix != Prefix.NEVER;
    }

    @Override
    public int minCachedBytes() {
        return PreTokenEncoders.MIN_CACHED_SEGMENT_BYTES;
    }

    /** Text may hold the marker itself, which the model cannot tell from a space. */
    private static int nextMarker(byte[] text, int from, int to) {
        int at = Words.indexOf(text, from, to, MARKER_BYTES[0]);
        while (at < to
                && !Arrays.equals(
                        text, at, Math.min(to, at + MARKER_BYTES.length), MARKER_BYTES, 0, MARKER_BYTES.length)) {
            at = Words.indexOf(text, at + 1, to, MARKER_BYTES[0]);
        }
        return at;
    }

    private static String describe(JsonNode step) {
        boolean onSpaces = step.at("/pattern/String").asText().equals(" ");
        return switch (step.path("type").asText()) {
            case "Metaspace" ->
                step.path("replacement").asText().equals(MARKER)
                        ? "metaspace:" + step.path("prepend_scheme").asText()
                        : "other";
            case "Prepend" -> step.path("prepend").asText().equals(MARKER) ? "prepend" : "other";
            case "Replace" -> onSpaces && step.path("content").asText().equals(MARKER) ? "replace" : "other";
            case "Split" -> onSpaces && !step.path("invert").asBoolean() ? "split" : "other";
            default -> "other";
        };
    }
}
