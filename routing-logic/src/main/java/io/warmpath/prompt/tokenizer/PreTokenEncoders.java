package io.warmpath.prompt.tokenizer;

import java.lang.ref.SoftReference;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Lends a {@link PreTokenEncoder} to each thread that encodes. Thread-safe. */
final class PreTokenEncoders {
    /** Shorter segments are quicker to encode here than to look up whole. */
    static final int MIN_CACHED_SEGMENT_BYTES = 32;

    private final Supplier<PreTokenEncoder> newEncoders;
    private final AddedTokenSplitter addedTokens;

    /** One for each thread that has encoded at once, the most recently used first. Freed when the heap runs short. */
    private final Deque<SoftReference<PreTokenEncoder>> idleEncoders = new ConcurrentLinkedDeque<>();

    /** @param addedTokens those that are left in the text */
    PreTokenEncoders(PreTokenFinder finder, BpeModel model, AddedTokenSplitter addedTokens) {
        this.newEncoders = PreTokenEncoder.primed(finder, model);
        this.addedTokens = addedTokens;
    }

    /** Returns false when out of time. */
    boolean encode(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        SoftReference<PreTokenEncoder> reference = idleEncoders.pollFirst();
        PreTokenEncoder idle = reference == null ? null : reference.get();
        PreTokenEncoder encoder = idle != null ? idle : newEncoders.get();
        int reached = addedTokens.split(
                text, from, to, out, (start, end) -> encoder.encode(text, start, end, out, outOfTime) ? end : start);
        idleEncoders.addFirst(reference != null && idle != null ? reference : new SoftReference<>(encoder));
        return reached == to;
    }
}
