package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.BpeModel.ID_BITS;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;

/**
 * The ids of recent pre-tokens, looked up a batch at a time. Of fixed size: a new entry overwrites an old one. A pre-token
 * of up to 15 bytes is its own key, and a longer one is known by its length, its first bytes and a seeded 64-bit hash.
 * Not thread-safe.
 *
 * <p>A pre-token's ids are one long, called its value. A value that is not negative holds up to three ids, and their count.
 * A negative value says where they are in {@link #ring}.
 */
final class PreTokenCache {
    static final int MAX_BYTES = 255;
    private static final int PACKED_IDS = 3;

    /** A batch may add this many ids without overwriting any that it has found. */
    static final int MAX_BATCH_IDS = 1 << 16;

    private static final int MAX_KEY_BYTES = 15;
    private static final int TINY_BITS = 13;
    private static final int BUCKET_BITS = 17;
    private static final int ENTRY_LONGS = 3;
    private static final int RING_IDS = 4 * MAX_BATCH_IDS;
    private static final int ID_MASK = (1 << ID_BITS) - 1;
    private static final int COUNT_SHIFT = PACKED_IDS * ID_BITS;
    private static final int RING_COUNT_SHIFT = 54;
    private static final long RING_START_MASK = (1L << RING_COUNT_SHIFT) - 1;
    private static final int LENGTH_SHIFT = Long.SIZE - Byte.SIZE;
    private static final long[] LOW_MASKS = masks(0);
    private static final long[] HIGH_MASKS = masks(Long.BYTES);
    private static final long[] TINY_MASKS = Arrays.copyOf(Arrays.copyOf(LOW_MASKS, Long.BYTES), LOW_MASKS.length);

    /** Buckets of two entries, the newer first. An entry is bytes 0 to 7; bytes 8 to 14 and the length; the value. */
    private final long[] entries;

    /**
     * Copies of entries with at most seven bytes and three ids, as a key and the value. Most lookups end in this table,
     * which is small enough to stay in the processor's cache.
     */
    private final long[] tinyEntries = new long[2 << TINY_BITS];

    private final int[] ring;
    private final Hasher64 hasher;

    /** Counts every id ever written to the ring. */
    private long written;

    /** The keys of the pre-tokens that the last batch did not find. */
    private final long[] keys;

    @SuppressWarnings("UnusedVariable") // keeps reads alive that only fetch memory
    private long fetched;

    PreTokenCache(int batchSize, long seed) {
        entries = new long[(2 * ENTRY_LONGS) << BUCKET_BITS];
        ring = new int[RING_IDS];
        hasher = Hashing.xxh3_64(seed);
        keys = new long[2 * batchSize];
    }

    PreTokenCache(PreTokenCache original) {
        entries = original.entries.clone();
        ring = original.ring.clone();
        hasher = original.hasher;
        written = original.written;
        keys = new long[original.keys.length];
    }

    /**
     * Sets the value of each pre-token that is held. Returns how many are not, and lists their indexes in
     * {@code missing}, whose length is a power of two.
     */
    int lookUp(byte[] text, int[] bounds, int count, long[] values, int[] missing) {
        lookUpTiny(text, bounds, count, values);
        int misses = listNegative(values, count, missing);
        for (int miss = 0; miss < misses; miss++) {
            makeKey(text, bounds[missing[miss]], bounds[missing[miss] + 1], miss);
        }
        // Java has no prefetch, but reads that nothing waits for are all under way at once.
        long sum = 0;
        for (int miss = 0; miss < misses; miss++) {
            int bucket = bucket(keys[2 * miss], keys[2 * miss + 1]);
            sum += entries[bucket] + entries[bucket + 2 * ENTRY_LONGS - 1];
        }
        fetched = sum;
        return lookUpByKeys(misses, values, missing);
    }

    /** Gives -1 for a miss. A branch on each result would be mispredicted too often. */
    private void lookUpTiny(byte[] text, int[] bounds, int count, long[] values) {
        long[] tiny = tinyEntries;
        int readable = count;
        while (readable > 0 && bounds[readable - 1] > text.length - Long.BYTES) {
            values[--readable] = -1;
        }
        for (int i = 0; i < readable; i++) {
            long key = tinyKey(Words.at(text, bounds[i]), bounds[i + 1] - bounds[i]);
            int entry = tinyEntry(key);
            // Keys are not negative, so the sign is set by any difference.
            values[i] = tiny[entry + 1] | -(tiny[entry] ^ key) >> 63;
        }
    }

    private static int listNegative(long[] values, int count, int[] indexes) {
        int found = 0;
        for (int i = 0; i < count; i++) {
            // The mask changes nothing, but lets the JIT drop its bounds check.
            indexes[found & (indexes.length - 1)] = i;
            found += (int) (values[i] >>> 63);
        }
        return found;
    }

    private int lookUpByKeys(int misses, long[] values, int[] missing) {
        int left = 0;
        for (int miss = 0; miss < misses; miss++) {
            long low = keys[2 * miss];
            long high = keys[2 * miss + 1];
            int newer = bucket(low, high);
            int entry = holds(newer, low, high) ? newer : newer + ENTRY_LONGS;
            long value = entries[entry + 2];
            if (holds(entry, low, high) && (value >= 0 || isFresh(value))) {
                values[missing[miss]] = value;
                putTiny(low, high, value);
            } else {
                keys[2 * left] = low;
                keys[2 * left + 1] = high;
                missing[left++] = missing[miss];
            }
        }
        return left;
    }

    private boolean holds(int entry, long low, long high) {
        return ((entries[entry] ^ low) | (entries[entry + 1] ^ high)) == 0;
    }

    private boolean isFresh(long ringValue) {
        return written - (ringValue & RING_START_MASK) <= RING_IDS - MAX_BATCH_IDS;
    }

    /** Keeps the ids of the last batch's {@code miss}th missing pre-token, of at most {@link #MAX_BYTES}. Returns their value. */
    long put(int miss, TokenBuffer ids) {
        long value = ids.size() <= PACKED_IDS ? pack(ids) : writeToRing(ids);
        long low = keys[2 * miss];
        long high = keys[2 * miss + 1];
        int bucket = bucket(low, high);
        if (!holds(bucket, low, high)) {
            entries[bucket + ENTRY_LONGS] = entries[bucket];
            entries[bucket + ENTRY_LONGS + 1] = entries[bucket + 1];
            entries[bucket + ENTRY_LONGS + 2] = entries[bucket + 2];
        }
        entries[bucket] = low;
        entries[bucket + 1] = high;
        entries[bucket + 2] = value;
        return value;
    }

    private void putTiny(long low, long high, long value) {
        int length = (int) (high >>> LENGTH_SHIFT);
        if (length < Long.BYTES && value >= 0) {
            long key = tinyKey(low, length);
            tinyEntries[tinyEntry(key)] = key;
            tinyEntries[tinyEntry(key) + 1] = value;
        }
    }

    /** Appends the values from {@code first} up to the next negative one, and returns its index. */
    static int appendPacked(long[] values, int first, TokenBuffer out) {
        int i = first;
        while (values[i] >= 0) {
            int[] ids = out.reserve(PACKED_IDS);
            int size = out.size();
            for (long value = values[i]; value >= 0 && size <= ids.length - PACKED_IDS; value = values[++i]) {
                ids[size + 2] = (int) (value >>> (2 * ID_BITS)) & ID_MASK;
                ids[size] = (int) value & ID_MASK;
                ids[size + 1] = (int) (value >>> ID_BITS) & ID_MASK;
                size += (int) (value >>> COUNT_SHIFT);
            }
            out.setSize(size);
        }
        return i;
    }

    void appendFromRing(long value, TokenBuffer out) {
        int count = (int) (value >>> RING_COUNT_SHIFT) & MAX_BYTES;
        int[] ids = out.reserve(count);
        for (int i = 0; i < count; i++) {
            ids[out.size() + i] = ring[((int) value + i) & (RING_IDS - 1)];
        }
        out.setSize(out.size() + count);
    }

    private static long pack(TokenBuffer ids) {
        long value = (long) ids.size() << COUNT_SHIFT;
        for (int i = 0; i < ids.size(); i++) {
            value |= (long) ids.array()[i] << (i * ID_BITS);
        }
        return value;
    }

    private long writeToRing(TokenBuffer ids) {
        long value = Long.MIN_VALUE | (long) ids.size() << RING_COUNT_SHIFT | written;
        for (int i = 0; i < ids.size(); i++) {
            ring[(int) written++ & (RING_IDS - 1)] = ids.array()[i];
        }
        return value;
    }

    private void makeKey(byte[] text, int from, int to, int miss) {
        int length = to - from;
        long low = 0;
        long high = 0;
        if (length > MAX_BYTES) {
            // No entry has this key, as none is ever put for it.
            low = -1;
        } else if (length > MAX_KEY_BYTES) {
            low = hasher.hashBytesToLong(text, from, length);
            high = (Words.at(text, from) & HIGH_MASKS[MAX_KEY_BYTES]) | (long) length << LENGTH_SHIFT;
        } else {
            boolean nearEnd = from > text.length - 2 * Long.BYTES;
            byte[] readable = nearEnd ? Arrays.copyOfRange(text, from, from + 2 * Long.BYTES) : text;
            int at = nearEnd ? 0 : from;
            low = Words.at(readable, at) & LOW_MASKS[length & MAX_KEY_BYTES];
            high = (Words.at(readable, at + Long.BYTES) & HIGH_MASKS[length & MAX_KEY_BYTES])
                    | (long) length << LENGTH_SHIFT;
        }
        keys[2 * miss] = low;
        keys[2 * miss + 1] = high;
    }

    /** The bytes, with a bit set above them. Longer pre-tokens get the key of no bytes, which no entry has. */
    private static long tinyKey(long word, int length) {
        long mask = TINY_MASKS[Math.min(length, Long.BYTES) & MAX_KEY_BYTES];
        return (word & mask) + mask + 1;
    }

    private static int tinyEntry(long key) {
        return (int) ((key * Words.SPREAD) >>> (Long.SIZE - TINY_BITS)) * 2;
    }

    private static int bucket(long low, long high) {
        long hash = (low ^ Long.rotateLeft(high, 29)) * Words.SPREAD;
        return (int) (hash >>> (Long.SIZE - BUCKET_BITS)) * 2 * ENTRY_LONGS;
    }

    /** By a pre-token's length, which bytes of the word at {@code offset} belong to it. */
    private static long[] masks(int offset) {
        long[] masks = new long[MAX_KEY_BYTES + 1];
        for (int length = offset; length < masks.length; length++) {
            masks[length] = length - offset >= Long.BYTES ? -1 : (1L << (Byte.SIZE * (length - offset))) - 1;
        }
        return masks;
    }
}
