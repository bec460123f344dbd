package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.prompt.tokenizer.SegmentEncoder.Position;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Predicate;

/**
 * Gives the token ids that transformers' AutoTokenizer gives for the same folder. Thread-safe.
 *
 * <p>Text is cut into segments at added tokens, and long stretches again where the cut cannot change the ids. Each
 * segment is looked up in the {@link SegmentCache} before it is encoded.
 */
public final class Tokenizer {
    private static final int MIN_SEGMENT_BYTES = 4096;
    private static final int MAX_ANCHOR_SEARCH_BYTES = 16_384;
    /** One position in 2^11 is an anchor. */
    private static final int ANCHOR_BITS = 11;

    private static final int MIN_SHARED_SEGMENT_BYTES = 256;

    private final AddedTokenSplitter addedTokens;
    private final SegmentEncoder encoder;
    private final PostProcessor postProcessor;
    private final SegmentCache cache;
    private final TekkenFormat tekken;
    private final Map<Position, Integer> encodingByPosition = new EnumMap<>(Position.class);

    private Tokenizer(
            List<AddedToken> cutAt,
            SegmentEncoder encoder,
            PostProcessor postProcessor,
            SegmentCache cache,
            TekkenFormat tekken) {
        this.tekken = tekken;
        this.addedTokens = new AddedTokenSplitter(cutAt);
        this.encoder = encoder;
        this.postProcessor = postProcessor;
        this.cache = cache;
        int shared = cache.newEncoding();
        for (Position position : Position.values()) {
            encodingByPosition.put(position, encoder.dependsOnPosition() ? cache.newEncoding() : shared);
        }
    }

    /**
     * Reads tokenizer.json, and what tokenizer_config.json and its companions change about it, or else tekken.json or tiktoken.model.
     *
     * @throws IOException naming the file and the cause
     */
    public static Tokenizer load(Path folder, SegmentCache cache) throws IOException {
        VocabularyFile vocabulary = VocabularyFile.in(folder);
        TokenizerFile file = TokenizerFile.parse(vocabulary.path(), vocabulary.json());
        Pipeline pipeline =
                vocabulary.isConverted() ? Pipeline.asWritten(file) : AutoTokenizerRules.apply(folder, file);
        PostProcessor postProcessor = PostProcessor.of(file);
        List<AddedToken> cutAt = new ArrayList<>(pipeline.addedTokens(false));
        SegmentEncoder encoder = ByteLevelEncoder.ifRecognised(file, pipeline);
        if (encoder == null) {
            encoder = SentencePieceEncoder.ifRecognised(file, pipeline);
        }
        if (encoder == null) {
            encoder = new GeneralEncoder(file, pipeline);
            // The library searches each segment again, and would judge a single word without its neighbours.
            if (cutAt.stream().anyMatch(AddedToken::singleWord)) {
                cutAt.clear();
            }
        }
        cutAt.removeAll(encoder.findsItself());
        return new Tokenizer(cutAt, encoder, postProcessor, cache, vocabulary.tekken());
    }

    public TekkenFormat tekken() {
        return tekken;
    }

    /** Whether this tokenizer runs in Java, without the native library. */
    public boolean isFastPath() {
        return !(encoder instanceof GeneralEncoder);
    }

    /**
     * Appends the ids of {@code utf8[from, to)} and returns the offset reached. That is less than {@code to} only when
     * time ran out or the text is past a limit in docs/reference/tokenizers.md; the ids appended are then the first of the whole
     * text's.
     */
    public int encode(
            byte[] utf8, int from, int to, boolean addSpecialTokens, TokenBuffer out, BooleanSupplier outOfTime) {
        if (addSpecialTokens) {
            postProcessor.prefix.forEach(out::add);
        }
        return encodeAfterPrefix(utf8, from, to, addSpecialTokens, out, outOfTime, start -> {});
    }

    /** As {@code encode}, for the rest of a text: {@code from} is where the checkpoints have been rewound to. */
    public int resume(
            byte[] utf8, int from, int to, boolean addSpecialTokens, Checkpoints known, BooleanSupplier outOfTime) {
        int skipped = known.offset();
        if (addSpecialTokens && skipped == 0) {
            postProcessor.prefix.forEach(known.tokens()::add);
        }
        return encodeAfterPrefix(
                utf8,
                from,
                to,
                addSpecialTokens,
                known.tokens(),
                outOfTime,
                start -> known.add(skipped + start - from, addedTokens.lookaheadBytes()));
    }

    private int encodeAfterPrefix(
            byte[] utf8,
            int from,
            int to,
            boolean addSpecialTokens,
            TokenBuffer out,
            BooleanSupplier outOfTime,
            IntConsumer beforeAddedToken) {
        Objects.checkFromToIndex(from, to, utf8.length);
        // Source code has a token for every three bytes, or a few more.
        out.reserve((to - from) / 5 * 2);
        int reached;
        try (SegmentHelpers helpers = new SegmentHelpers(
                cache.idleThreads(),
                to,
                () -> segmentsWorthSharing(utf8, from, to),
                (segment, unwanted) -> encodeIntoCache(utf8, segment, unwanted))) {
            Consumer<Segment> onMiss = helpers::missed;
            reached = split(
                    utf8,
                    from,
                    to,
                    out,
                    beforeAddedToken,
                    segment -> encodeSegment(utf8, segment, out, outOfTime, onMiss));
        }
        if (addSpecialTokens && reached == to) {
            postProcessor.suffix.forEach(out::add);
        }
        return reached;
    }

    /**
     * The ids of a whole text.
     *
     * @throws IllegalArgumentException if the text is past a limit in docs/reference/tokenizers.md
     */
    public int[] encode(String text, boolean addSpecialTokens) {
        byte[] utf8 = text.getBytes(UTF_8);
        TokenBuffer out = new TokenBuffer();
        int reached = encode(utf8, 0, utf8.length, addSpecialTokens, out, () -> false);
        if (reached < utf8.length) {
            throw new IllegalArgumentException("the text from byte " + reached + " on has too long an unbroken run");
        }
        return out.copyFrom(0);
    }

    /** Appends the added tokens, and hands on the segments between them for as long as that succeeds. Returns the offset reached. */
    private int split(
            byte[] text, int from, int to, TokenBuffer out, IntConsumer beforeAddedToken, Predicate<Segment> segments) {
        AddedTokenSplitter.GapEncoder gaps = (gapStart, gapEnd) -> {
            Position position = gapStart == from ? Position.START_OF_TEXT : Position.AFTER_ADDED_TOKEN;
            int start = gapStart;
            while (start < gapEnd) {
                int end = segmentEnd(text, start, gapEnd);
                if (!segments.test(new Segment(start, end, position))) {
                    break;
                }
                start = end;
                position = Position.AFTER_CUT;
            }
            return start;
        };
        return addedTokens.split(text, from, to, out, gaps, beforeAddedToken);
    }

    private List<Segment> segmentsWorthSharing(byte[] text, int from, int to) {
        List<Segment> segments = new ArrayList<>();
        split(
                text,
                from,
                to,
                new TokenBuffer(),
                start -> {},
                segment -> segment.length() < MIN_SHARED_SEGMENT_BYTES || segments.add(segment));
        return segments;
    }

    /** Works on a copy, since the text's owner may be done and reuse the array. What is cached then still fits its key. */
    private void encodeIntoCache(byte[] text, Segment segment, BooleanSupplier unwanted) {
        byte[] copy = Arrays.copyOfRange(text, segment.from(), segment.to());
        Segment whole = new Segment(0, copy.length, segment.position());
        encodeSegment(copy, whole, new TokenBuffer(copy.length / 2), unwanted, missed -> {});
    }

    /**
     * The first safe cut after an anchor. Anchors depend only on the eight bytes before them, so the cuts in a document
     * fall back into step soon after an edit or a changed introduction.
     */
    private int segmentEnd(byte[] text, int from, int to) {
        if (to - from <= MIN_SEGMENT_BYTES || !encoder.hasCuts()) {
            return to;
        }
        int at = from + MIN_SEGMENT_BYTES;
        int searchEnd = at + Math.min(to - at, MAX_ANCHOR_SEARCH_BYTES);
        while (at < searchEnd && (Words.at(text, at - 8) * Words.SPREAD) >>> (Long.SIZE - ANCHOR_BITS) != 0) {
            at++;
        }
        while (at < to && !encoder.canCut(text, from, at, to)) {
            at++;
        }
        return at;
    }

    private boolean encodeSegment(
            byte[] text, Segment segment, TokenBuffer out, BooleanSupplier outOfTime, Consumer<Segment> onMiss) {
        // Hits count too: millions of one-byte segments take a long time even when all are cached.
        if (outOfTime.getAsBoolean()) {
            return false;
        }
        SegmentCache.Key key = null;
        if (cache.isEnabled() && segment.length() >= encoder.minCachedBytes()) {
            int encoding = Objects.requireNonNull(encodingByPosition.get(segment.position()));
            key = cache.key(encoding, text, segment.from(), segment.to());
            if (cache.appendTo(key, out)) {
                return true;
            }
            onMiss.accept(segment);
        }
        int first = out.size();
        if (!encoder.encode(text, segment.from(), segment.to(), segment.position(), out, outOfTime)) {
            out.setSize(first);
            return false;
        }
        if (key != null) {
            cache.put(key, out, first);
        }
        return true;
    }
}
