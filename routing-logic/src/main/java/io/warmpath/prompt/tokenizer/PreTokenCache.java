package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.BpeModel.ID_BITS;

import java.util.Arrays;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Encodes pre-tokens, remembering recent ones so that few need merging. Of fixed size: a new entry overwrites an old
 * one. Keys are the bytes themselves, so a hit is never wrong. Not thread-safe.
 */
final class PreTokenCache {
    private static final int MAX_SHORT_BYTES = 15;
    private static final int MAX_SHORT_TOKENS = 6;
    private static final int MAX_LONG_BYTES = 96;
    private static final int BUCKET_BITS = 16;
    private static final int ENTRY_LONGS = 4;
    private static final int ID_MASK = (1 << ID_BITS) - 1;
    private static final int COUNT_SHIFT = 3 * ID_BITS;
    private static final long[] LOW_MASKS = masks(0);
    private static final long[] HIGH_MASKS = masks(Long.BYTES);

    private record LongEntry(byte[] bytes, int[] ids) {}

    /**
     * Buckets of two entries, the newer first. An entry is bytes 0 to 7; bytes 8 to 14 and the length; three ids and
     * the count; three more ids.
     */
    private final long[] shortEntries = new long[2 * ENTRY_LONGS << BUCKET_BITS];

    private final @Nullable LongEntry[] longEntries = new LongEntry[1 << 14];
    private final BpeMerger merger;

    PreTokenCache(BpeModel model) {
        merger = new BpeMerger(model);
    }

    /** Returns false when out of time. */
    boolean encode(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        int length = to - from;
        if (length > MAX_SHORT_BYTES || text.length - from < 2 * Long.BYTES) {
            return encodeLong(text, from, to, out, outOfTime);
        }
        long low = Words.at(text, from) & LOW_MASKS[length];
        long high = (Words.at(text, from + Long.BYTES) & HIGH_MASKS[length]) | (long) length << 56;
        long hash = (low + Long.rotateLeft(high * Words.SPREAD, 29)) * Words.SPREAD;
        int bucket = (int) (hash >>> (Long.SIZE - BUCKET_BITS)) * 2 * ENTRY_LONGS;
        long[] entries = shortEntries;
        int entry = bucket;
        if (((entries[entry] ^ low) | (entries[entry + 1] ^ high)) != 0) {
            entry += ENTRY_LONGS;
            if (((entries[entry] ^ low) | (entries[entry + 1] ^ high)) != 0) {
                int first = out.size();
                boolean finished = encodeLong(text, from, to, out, outOfTime);
                remember(bucket, low, high, out, first);
                return finished;
            }
        }
        int size = out.size();
        int[] ids = out.reserve(MAX_SHORT_TOKENS);
        int count = (int) (entries[entry + 2] >>> COUNT_SHIFT);
        unpack(entries[entry + 2], ids, size);
        if (count > 3) {
            unpack(entries[entry + 3], ids, size + 3);
        }
        out.setSize(size + count);
        return true;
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

    private void remember(int bucket, long low, long high, TokenBuffer out, int first) {
        int count = out.size() - first;
        if (count > MAX_SHORT_TOKENS) {
            return;
        }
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
