package io.warmpath.prompt.tokenizer;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.random.RandomGenerator;

/**
 * The token ids of recently seen pieces of text, shared by any number of tokenizers. Thread-safe.
 *
 * <p>A piece is known by its length and a 64-bit hash under a random seed; its text is not kept. Eviction is by
 * recency alone, because a finished conversation was used often and will never be used again.
 */
public final class SegmentCache {
    private static final int STRIPES = 16;

    /** The encoding tells apart tokenizers, and the ways one tokenizer may read the same bytes. */
    record Key(long hash, int length, int encoding) {}

    private final long stripeBytes;
    private final Hasher64 hasher;
    private final IdleThreads idleThreads;
    private final SegmentRing[] stripes = new SegmentRing[STRIPES];
    private final AtomicInteger encodings = new AtomicInteger();
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();

    /** A {@code maxBytes} of 0 turns caching off. */
    public SegmentCache(long maxBytes, RandomGenerator random) {
        this(maxBytes, random, IdleThreads.NONE);
    }

    /** @param idleThreads fill the cache ahead of a thread that tokenizes a long, new text */
    public SegmentCache(long maxBytes, RandomGenerator random, IdleThreads idleThreads) {
        if (maxBytes < 0) {
            throw new IllegalArgumentException("maxBytes is " + maxBytes + "; it must be 0 or more");
        }
        this.idleThreads = idleThreads;
        stripeBytes = maxBytes / STRIPES;
        hasher = Hashing.xxh3_64(random.nextLong());
        Arrays.setAll(stripes, i -> new SegmentRing(stripeBytes));
    }

    public long hits() {
        return hits.sum();
    }

    public long misses() {
        return misses.sum();
    }

    public long bytesHeld() {
        return Arrays.stream(stripes).mapToLong(SegmentRing::bytes).sum();
    }

    boolean isEnabled() {
        return stripeBytes > 0;
    }

    IdleThreads idleThreads() {
        return idleThreads;
    }

    int newEncoding() {
        return encodings.getAndIncrement();
    }

    Key key(int encoding, byte[] text, int from, int to) {
        return new Key(hasher.hashBytesToLong(text, from, to - from), to - from, encoding);
    }

    /** Returns whether the segment is held. */
    boolean appendTo(Key key, TokenBuffer out) {
        boolean held = stripeOf(key).appendTo(key, out);
        (held ? hits : misses).increment();
        return held;
    }

    /** Remembers the ids that {@code tokens} holds from index {@code first} on. */
    void put(Key key, TokenBuffer tokens, int first) {
        stripeOf(key).put(key, tokens, first);
    }

    private SegmentRing stripeOf(Key key) {
        return stripes[(int) (key.hash() >>> 40) % STRIPES];
    }
}
