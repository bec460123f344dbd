package io.warmpath.prompt.tokenizer;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The token ids of recently seen pieces of text, shared by any number of tokenizers. Thread-safe.
 *
 * <p>A piece is known by its length and a 64-bit hash under a random seed; its text is not kept. Eviction is by
 * recency alone, because a finished conversation was used often and will never be used again.
 */
public final class SegmentCache {
    private static final int STRIPES = 16;
    /** The key, the map's node and table slot, and the array's header. */
    private static final int ENTRY_OVERHEAD_BYTES = 104;

    /** The encoding tells apart tokenizers, and the ways one tokenizer may read the same bytes. */
    record Key(long hash, int length, int encoding) {}

    private final long stripeBytes;
    private final Hasher64 hasher;
    private final Stripe[] stripes = new Stripe[STRIPES];
    private final AtomicInteger encodings = new AtomicInteger();
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();

    /** A {@code maxBytes} of 0 turns caching off. */
    public SegmentCache(long maxBytes, RandomGenerator random) {
        if (maxBytes < 0) {
            throw new IllegalArgumentException("maxBytes is " + maxBytes + "; it must be 0 or more");
        }
        stripeBytes = maxBytes / STRIPES;
        hasher = Hashing.xxh3_64(random.nextLong());
        Arrays.setAll(stripes, i -> new Stripe());
    }

    public long hits() {
        return hits.sum();
    }

    public long misses() {
        return misses.sum();
    }

    public long bytesHeld() {
        return Arrays.stream(stripes).mapToLong(Stripe::bytes).sum();
    }

    boolean isEnabled() {
        return stripeBytes > 0;
    }

    int newEncoding() {
        return encodings.getAndIncrement();
    }

    Key key(int encoding, byte[] text, int from, int to) {
        return new Key(hasher.hashBytesToLong(text, from, to - from), to - from, encoding);
    }

    int @Nullable [] get(Key key) {
        int[] ids = stripeOf(key).get(key);
        (ids == null ? misses : hits).increment();
        return ids;
    }

    /** Remembers the ids that {@code tokens} holds from index {@code first} on. */
    void put(Key key, TokenBuffer tokens, int first) {
        if (weight(tokens.size() - first) <= stripeBytes) {
            stripeOf(key).put(key, tokens.copyFrom(first), stripeBytes);
        }
    }

    private Stripe stripeOf(Key key) {
        return stripes[(int) (key.hash() >>> 40) % STRIPES];
    }

    private static long weight(int tokens) {
        return ENTRY_OVERHEAD_BYTES + (long) Integer.BYTES * tokens;
    }

    private static final class Stripe {
        private final Map<Key, int[]> oldestFirst = new LinkedHashMap<>(16, 0.75f, true);
        private long bytes;

        synchronized int @Nullable [] get(Key key) {
            return oldestFirst.get(key);
        }

        synchronized void put(Key key, int[] ids, long maxBytes) {
            if (oldestFirst.putIfAbsent(key, ids) == null) {
                bytes += weight(ids.length);
            }
            for (Iterator<int[]> oldest = oldestFirst.values().iterator(); bytes > maxBytes; oldest.remove()) {
                bytes -= weight(oldest.next().length);
            }
        }

        synchronized long bytes() {
            return bytes;
        }
    }
}
