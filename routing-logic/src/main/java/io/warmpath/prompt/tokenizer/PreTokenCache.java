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
    private static final int MAX_SHORT_BYTES = 15;
    private static final int MAX_SHORT_TOKENS = 6;
    private static final int MAX_LONG_BYTES = 96;
    private static final int TINY_BITS = 13;
    private static final int BUCKET_BITS = 16;
    private static final int ENTRY_LONGS = 4;
    private static final int PRIMED_TOKENS = 100_000;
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
    private final int[] bounds = new int[2048];

    private final ScanAutomaton scanner;
    private final BpeModel model;
    private final BpeMerger merger;

    private PreTokenCache(ScanAutomaton scanner, BpeModel model, long[] shortEntries) {
        this.scanner = scanner;
        this.model = model;
        this.shortEntries = shortEntries;
        merger = new BpeMerger(model);
    }

    /** Makes caches that already hold the vocabulary's commonest words, which have the lowest ids. */
    static Supplier<PreTokenCache> primed(ScanAutomaton scanner, BpeModel model) {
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
            for (int i = copyHits(text, 0, count, out); i < count; i = copyHits(text, i + 1, count, out)) {
                if (!encodeMiss(text, bounds[i], bounds[i + 1], out, outOfTime)) {
                    return false;
                }
            }
            start = bounds[count];
        }
        return true;
    }

    /**
     * Appends the ids of pre-tokens from index {@code first} on, and returns the index of the first that has no tiny or
     * short entry.
     */
    private int copyHits(byte[] text, int first, int count, TokenBuffer out) {
        int[] ids = out.reserve(MAX_SHORT_TOKENS * (count - first));
        int size = out.size();
        int[] bounds = this.bounds;
        long[] tiny = tinyEntries;
        int to = bounds[first];
        int i = first;
        for (; i < count; i++) {
            int from = to;
            to = bounds[i + 1];
            int length = to - from;
            if (from > text.length - 2 * Long.BYTES) {
                break;
            }
            if (length < Long.BYTES) {
                long key = tinyKey(text, from, length);
                // The masks change nothing, but let the JIT drop its bounds checks.
                int entry = tinyEntry(key) & (tiny.length - 1);
                if (tiny[entry] == key) {
                    long packed = tiny[(entry + 1) & (tiny.length - 1)];
                    unpack(packed, ids, size);
                    size += (int) (packed >>> COUNT_SHIFT);
                    continue;
                }
            }
            int tokens = copyShort(text, from, length, ids, size);
            if (tokens < 0) {
                break;
            }
            size += tokens;
        }
        out.setSize(size);
        return i;
    }

    /** Returns the number of ids, or -1 if there is no entry. */
    private int copyShort(byte[] text, int from, int length, int[] ids, int at) {
        if (length > MAX_SHORT_BYTES) {
            return -1;
        }
        long[] entries = shortEntries;
        long low = lowKey(text, from, length);
        long high = highKey(text, from, length);
        int entry = bucket(low, high);
        if (((entries[entry] ^ low) | (entries[entry + 1] ^ high)) != 0) {
            entry += ENTRY_LONGS;
            if (((entries[entry] ^ low) | (entries[entry + 1] ^ high)) != 0) {
                return -1;
            }
        }
        long packed = entries[entry + 2];
        int tokens = (int) (packed >>> COUNT_SHIFT);
        unpack(packed, ids, at);
        unpack(entries[entry + 3], ids, at + 3);
        if (length < Long.BYTES && tokens <= 3) {
            long key = tinyKey(text, from, length);
            tinyEntries[tinyEntry(key)] = key;
            tinyEntries[tinyEntry(key) + 1] = packed;
        }
        return tokens;
    }

    /** The bytes at the top of a word, and the length at the bottom. */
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
            int tokens = hasShortKey(text, start, end - start)
                    ? copyShort(text, start, end - start, out.reserve(MAX_SHORT_TOKENS), out.size())
                    : -1;
            if (tokens >= 0) {
                out.setSize(out.size() + tokens);
            } else if (!encodePart(text, start, end, out, outOfTime)) {
                return false;
            }
            if (++parts % bounds.length == 0 && outOfTime.getAsBoolean()) {
                return false;
            }
        }
        return true;
    }

    private boolean encodePart(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        int first = out.size();
        boolean finished = encodeLong(text, from, to, out, outOfTime);
        remember(text, from, to - from, out, first);
        return finished;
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

    /** Also holds short pre-tokens with too many ids for an entry. */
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
        if (to - from > MAX_SHORT_BYTES || out.size() - first > MAX_SHORT_TOKENS) {
            longEntries[slot] = new LongEntry(Arrays.copyOfRange(text, from, to), out.copyFrom(first));
        }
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
