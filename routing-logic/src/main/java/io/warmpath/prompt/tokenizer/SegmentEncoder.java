package io.warmpath.prompt.tokenizer;

import java.util.List;
import java.util.function.BooleanSupplier;

/** Encodes segments: stretches of text with no added token that is matched before normalization. Thread-safe. */
interface SegmentEncoder {
    /** Where a segment stands, for tokenizers that mark the start of a text or of each stretch. */
    enum Position {
        START_OF_TEXT,
        AFTER_ADDED_TOKEN,
        AFTER_CUT
    }

    /** Appends the segment's ids. Returns false, perhaps having appended some, when out of time or past a limit. */
    boolean encode(byte[] text, int from, int to, Position position, TokenBuffer out, BooleanSupplier outOfTime);

    /** Whether encoding the two sides of {@code at} apart is certain to give the same ids as encoding them together. */
    boolean canCut(byte[] text, int from, int at, int to);

    /** Whether {@link #canCut} is ever true. */
    boolean hasCuts();

    /** Whether the position can change a segment's ids. */
    boolean dependsOnPosition();

    /** Shorter segments are quicker to encode than to look up. */
    int minCachedBytes();

    /** Added tokens that are not to end segments, since it finds them in the text itself. */
    default List<AddedToken> findsItself() {
        return List.of();
    }
}
