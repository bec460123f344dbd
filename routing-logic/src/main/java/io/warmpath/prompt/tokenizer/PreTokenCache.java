package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.BpeModel.ID_BITS;

import java.util.Arrays;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Encodes text by its pre-tokens, remembering recent ones so that few need merging. Of fixed size: a new entry
 * overwrites an old one. Keys are the bytes themselves, so a hit is never wrong. Not thread-safe.
 */
final class PreTokenCache {
    private static final int BATCH = 2048;
    private static final int PACKED_IDS = 3;

    /** How far past its ids the buffer may be asked to grow. */
    static final int SPARE_IDS = PACKED_IDS * BATCH;

    private static final int MAX_SHORT_BYTES = 15;
    private static final int MAX_SHORT_TOKENS = 6;
    private static final int MAX_LONG_BYTES = 96;
    private static final int TINY_BITS = 13;
    private static final int BUCKET_BITS = 17;
    private static final int ENTRY_LONGS = 4;
    private static final int PRIMED_TOKENS = 160_000;
    private static final int ID_MASK = (1 << ID_BITS) - 1;
    private static final int COUNT_SHIFT = 3 * ID_BITS;
    private static final long[] LOW_MASKS = masks(0);
    private static final long[] HIGH_MASKS = masks(Long.BYTES);

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and its arrays never leave this class.
    private record LongEntry(byte[] bytes, int[] ids) {}

    /**
     * Buckets of two entries, the newer first. An entry is bytes 0 to 7; bytes 8 to 14 and the length; three ids and
     * the count; three more ids.
     */
    private final long[] shortEntries;

    private final @Nullable LongEntry[] longEntries = new LongEntry[1 << 14];
    /**
     * Copies of short entries with at most seven bytes and three ids, as a key and the ids. Most lookups end in this
     * table, which is small enough to stay in the processor's cache.
     */
    private final long[] tinyEntries = new long[2 << TINY_BITS];
    /** The batch of pre-tokens in hand. Time is checked between batches. */
    private final int[] bounds = new int[BATCH];

    /** The packed ids of each pre-token of the batch, but for those whose indexes are in {@link #missing}. */
    private final long[] found = new long[BATCH];

    private final int[] missing = new int[BATCH];

    private final PreTokenFinder scanner;
    private final BpeModel model;
    private final BpeMerger merger;

    private PreTokenCache(PreTokenFinder scanner, BpeModel model, long[] shortEntries) {
        this.scanner = scanner;
        this.model = model;
        this.shortEntries = shortEntries;
        merger = new BpeMerger(model);
    }

    /** Makes caches that already hold the vocabulary's commonest words, which have the lowest ids. */
    static Supplier<PreTokenCache> primed(PreTokenFinder scanner, BpeModel model) {
        long[] entries = new long[(2 * ENTRY_LONGS) << BUCKET_BITS];
        PreTokenCache first = new PreTokenCache(scanner, model, entries);
        byte[] word = new byte[2 * Long.BYTES];
        TokenBuffer ids = new TokenBuffer();
        for (int id = Math.min(model.tokenCount(), PRIMED_TOKENS) - 1; id >= 0; id--) {
            int length = model.length(id);
            if (length > 0 && length <= MAX_SHORT_BYTES) {
                model.copyToken(id, word);
                ids.setSize(0);
                first.merger.encode(word, 0, length, ids, () -> false);
                first.remember(word, 0, length, ids, 0);
            }
        }
        return () -> new PreTokenCache(scanner, model, entries.clone());
    }

    /** Returns false when out of time. */
    boolean encode(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        for (int start = from; start < to; ) {
            int count = scanner.scan(text, start, to, bounds);
            if (start > from && outOfTime.getAsBoolean()) {
                return false;
            }
            int misses = lookUpShort(text, lookUpTiny(text, count));
            int next = 0;
            for (int miss = 0; miss < misses; miss++) {
                int i = missing[miss];
                copyFound(next, i, out);
                next = i + 1;
                if (!appendShort(text, bounds[i], bounds[next], out)
                        && !encodeMiss(text, bounds[i], bounds[next], out, outOfTime)) {
                    return false;
                }
            }
            copyFound(next, count, out);
            start = bounds[count];
        }
        return true;
    }

    /** Returns how many are missing. A branch on each result would be mispredicted too often. */
    private int lookUpTiny(byte[] text, int count) {
        int[] bounds = this.bounds;
        int[] missing = this.missing;
        long[] found = this.found;
        long[] tiny = tinyEntries;
        int readable = count;
        while (readable > 0 && bounds[readable - 1] > text.length - Long.BYTES) {
            readable--;
        }
        int misses = 0;
        for (int i = 0; i < readable; i++) {
            long key = tinyKey(text, bounds[i], Math.min(bounds[i + 1] - bounds[i], Long.BYTES));
            // The masks change nothing, but let the JIT drop its bounds checks.
            int entry = tinyEntry(key) & (tiny.length - 1);
            long difference = tiny[entry] ^ key;
            found[i] = tiny[(entry + 1) & (tiny.length - 1)];
            missing[misses & (missing.length - 1)] = i;
            misses += (int) ((difference | -difference) >>> 63);
        }
        for (int i = readable; i < count; i++) {
            missing[misses++] = i;
        }
        return misses;
    }

    /** Returns how many are still missing. */
    private int lookUpShort(byte[] text, int misses) {
        int left = 0;
        for (int miss = 0; miss < misses; miss++) {
            int i = missing[miss];
            int length = bounds[i + 1] - bounds[i];
            int entry = shortEntry(text, bounds[i], length);
            if (entry < 0 || shortEntries[entry + 2] >>> COUNT_SHIFT > PACKED_IDS) {
                missing[left++] = i;
                continue;
            }
            found[i] = shortEntries[entry + 2];
            if (length < Long.BYTES) {
                long key = tinyKey(text, bounds[i], length);
                tinyEntries[tinyEntry(key)] = key;
                tinyEntries[tinyEntry(key) + 1] = found[i];
            }
        }
        return left;
    }

    private void copyFound(int first, int end, TokenBuffer out) {
        int[] ids = out.reserve(PACKED_IDS * (end - first));
        int size = out.size();
        for (int i = first; i < end; i++) {
            unpack(found[i], ids, size);
            size += (int) (found[i] >>> COUNT_SHIFT);
        }
        out.setSize(size);
    }

    /** Returns whether there is an entry. */
    private boolean appendShort(byte[] text, int from, int to, TokenBuffer out) {
        int entry = shortEntry(text, from, to - from);
        if (entry < 0) {
            return false;
        }
        int[] ids = out.reserve(MAX_SHORT_TOKENS);
        unpack(shortEntries[entry + 2], ids, out.size());
        unpack(shortEntries[entry + 3], ids, out.size() + PACKED_IDS);
        out.setSize(out.size() + (int) (shortEntries[entry + 2] >>> COUNT_SHIFT));
        return true;
    }

    /** Its offset, or -1. */
    private int shortEntry(byte[] text, int from, int length) {
        if (!hasShortKey(text, from, length)) {
            return -1;
        }
        long[] entries = shortEntries;
        long low = lowKey(text, from, length);
        long high = highKey(text, from, length);
        int newer = bucket(low, high);
        if (((entries[newer] ^ low) | (entries[newer + 1] ^ high)) == 0) {
            return newer;
        }
        int older = newer + ENTRY_LONGS;
        return ((entries[older] ^ low) | (entries[older + 1] ^ high)) == 0 ? older : -1;
    }

    /** The bytes at the top of a word, and the length at the bottom. No entry has the key of a length of 8. */
    private static long tinyKey(byte[] text, int from, int length) {
        return (Words.at(text, from) << (Long.SIZE - Byte.SIZE * length)) | length;
    }

    private static int tinyEntry(long key) {
        return (int) (((key ^ (key >>> 32)) * Words.SPREAD) >>> (Long.SIZE - TINY_BITS)) * 2;
    }

    private boolean encodeMiss(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        int end = text[to - 1] < 0 ? model.firstSeam(text, from, to) : to;
        if (end == to) {
            return encodePart(text, from, to, out, outOfTime);
        }
        int parts = 0;
        for (int start = from; start < to; start = end, end = model.firstSeam(text, start, to)) {
            if (!appendShort(text, start, end, out) && !encodePart(text, start, end, out, outOfTime)) {
                return false;
            }
            if (++parts % bounds.length == 0 && outOfTime.getAsBoolean()) {
                return false;
            }
        }
        return true;
    }

    private boolean encodePart(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        if (!hasShortKey(text, from, to - from)) {
            return encodeLong(text, from, to, out, outOfTime);
        }
        int first = out.size();
        merger.encode(text, from, to, out, outOfTime);
        remember(text, from, to - from, out, first);
        return true;
    }

    private static boolean hasShortKey(byte[] text, int from, int length) {
        return length <= MAX_SHORT_BYTES && from <= text.length - 2 * Long.BYTES;
    }

    private static long lowKey(byte[] text, int from, int length) {
        return Words.at(text, from) & LOW_MASKS[length & MAX_SHORT_BYTES];
    }

    private static long highKey(byte[] text, int from, int length) {
        return (Words.at(text, from + Long.BYTES) & HIGH_MASKS[length & MAX_SHORT_BYTES]) | (long) length << 56;
    }

    private static int bucket(long low, long high) {
        long hash = (low ^ Long.rotateLeft(high, 29)) * Words.SPREAD;
        return (int) (hash >>> (Long.SIZE - BUCKET_BITS)) * 2 * ENTRY_LONGS;
    }

    private boolean encodeLong(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        if (to - from > MAX_LONG_BYTES) {
            return merger.encode(text, from, to, out, outOfTime);
        }
        int slot = Words.hash(text, from, to) & (longEntries.length - 1);
        LongEntry entry = longEntries[slot];
        if (entry != null && Arrays.equals(entry.bytes(), 0, entry.bytes().length, text, from, to)) {
            out.addAll(entry.ids());
            return true;
        }
        int first = out.size();
        merger.encode(text, from, to, out, () -> false);
        longEntries[slot] = new LongEntry(Arrays.copyOfRange(text, from, to), out.copyFrom(first));
        return true;
    }

    /** Keeps the ids from {@code first} on as a short entry, if they fit one. */
    private void remember(byte[] text, int from, int length, TokenBuffer out, int first) {
        int count = out.size() - first;
        if (!hasShortKey(text, from, length) || count > MAX_SHORT_TOKENS) {
            return;
        }
        long low = lowKey(text, from, length);
        long high = highKey(text, from, length);
        int bucket = bucket(low, high);
        System.arraycopy(shortEntries, bucket, shortEntries, bucket + ENTRY_LONGS, ENTRY_LONGS);
        shortEntries[bucket] = low;
        shortEntries[bucket + 1] = high;
        shortEntries[bucket + 2] = (long) count << COUNT_SHIFT;
        shortEntries[bucket + 3] = 0;
        for (int i = 0; i < count; i++) {
            shortEntries[bucket + 2 + i / 3] |= (long) out.array()[first + i] << (i % 3 * ID_BITS);
        }
    }

    private static void unpack(long packed, int[] ids, int at) {
        ids[at] = (int) packed & ID_MASK;
        ids[at + 1] = (int) (packed >>> ID_BITS) & ID_MASK;
        ids[at + 2] = (int) (packed >>> (2 * ID_BITS)) & ID_MASK;
    }

    /** By a pre-token's length, which bytes of the word at {@code offset} belong to it. */
    private static long[] masks(int offset) {
        long[] masks = new long[MAX_SHORT_BYTES + 1];
        for (int length = offset; length < masks.length; length++) {
            masks[length] = length - offset >= Long.BYTES ? -1 : (1L << (Byte.SIZE * (length - offset))) - 1;
        }
        return masks;
    }
}
