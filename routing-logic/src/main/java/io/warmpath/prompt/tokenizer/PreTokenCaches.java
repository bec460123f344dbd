package io.warmpath.prompt.tokenizer;

import java.lang.ref.SoftReference;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Lends a {@link PreTokenCache} to each thread that encodes. Thread-safe. */
final class PreTokenCaches {
    /** Shorter segments are quicker to encode here than to look up whole. */
    static final int MIN_CACHED_SEGMENT_BYTES = 32;

    private final Supplier<PreTokenCache> newCaches;
    private final AddedTokenSplitter addedTokens;

    /** One for each thread that has encoded at once, the most recently used first. Freed when the heap runs short. */
    private final Deque<SoftReference<PreTokenCache>> idleCaches = new ConcurrentLinkedDeque<>();

    /** @param addedTokens those that are left in the text */
    PreTokenCaches(PreTokenFinder finder, BpeModel model, AddedTokenSplitter addedTokens) {
        this.newCaches = PreTokenCache.primed(finder, model);
        this.addedTokens = addedTokens;
    }

    /** Returns false when out of time. */
    boolean encode(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        SoftReference<PreTokenCache> reference = idleCaches.pollFirst();
        PreTokenCache idle = reference == null ? null : reference.get();
        PreTokenCache cache = idle != null ? idle : newCaches.get();
        int reached = addedTokens.split(
                text, from, to, out, (start, end) -> cache.encode(text, start, end, out, outOfTime) ? end : start);
        idleCaches.addFirst(reference != null && idle != null ? reference : new SoftReference<>(cache));
        return reached == to;
    }
}
