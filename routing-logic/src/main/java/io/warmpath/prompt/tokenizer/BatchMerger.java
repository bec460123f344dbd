package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.BpeModel.NO_MERGE;

import java.util.Arrays;

/**
 * Merges many short pre-tokens side by side, one step of each in every round. A step waits for the table of merges,
 * which is too large for the processor's cache. In one pre-token those waits follow each other, but in a round they
 * overlap. Not thread-safe.
 */
final class BatchMerger {
    static final int MAX_PRE_TOKENS = 64;

    /** With an edge at each end, a pre-token's places fit the bits of a long. */
    private static final int MAX_BYTES = Long.SIZE - 2;

    private static final int PLACE_BITS = 6;
    private static final int PLACE_MASK = (1 << PLACE_BITS) - 1;

    /** Stands at both ends of a pre-token, and merges with nothing. */
    private static final int EDGE = -1;

    /** Places are searched in blocks of this many, since a loop's varying length would be mispredicted. */
    private static final int BLOCK = 16;

    private final BpeModel model;

    // Indexed by a pre-token's offset plus the place of a token's first byte.
    private final int[] ids = new int[MAX_PRE_TOKENS * Long.SIZE];

    /** The rank of the token with the next, above its place. */
    private final int[] candidates = new int[ids.length];

    // Indexed by pre-token.
    private final int[] offsets = new int[MAX_PRE_TOKENS + 1];
    private final long[] tokenPlaces = new long[MAX_PRE_TOKENS];
    private final int[] unfinished = new int[MAX_PRE_TOKENS];

    // The pairs that a round has made: where each is, as an offset above a place, and then its rank.
    private final long[] pairs = new long[2 * MAX_PRE_TOKENS];
    private final int[] pairPlaces = new int[pairs.length];
    private final int[] promising = new int[pairs.length];
    private final int[] keptPairs = new int[pairs.length];
    private final long[] firstSlots = new long[pairs.length];

    private int size;
    private int pairCount;

    BatchMerger(BpeModel model) {
        this.model = model;
    }

    int size() {
        return size;
    }

    void clear() {
        size = 0;
    }

    /** Returns false if the pre-token is too long, or has a byte that the model lacks. */
    boolean add(byte[] text, int from, int to) {
        int length = to - from;
        if (length > MAX_BYTES) {
            return false;
        }
        int offset = offsets[size];
        int end = offset + (length + 2 + BLOCK - 1) / BLOCK * BLOCK;
        Arrays.fill(candidates, offset, end, NO_MERGE);
        int unknown = model.idOfByte(text[from]);
        ids[offset] = EDGE;
        ids[offset + 1] = unknown;
        for (int place = 1; place < length; place++) {
            byte next = text[from + place];
            ids[offset + place + 1] = model.idOfByte(next);
            unknown |= model.idOfByte(next);
            candidates[offset + place] = candidate(model.rankOfBytes(text[from + place - 1], next), place);
        }
        ids[offset + length + 1] = EDGE;
        if (unknown < 0) {
            return false;
        }
        tokenPlaces[size] = -1L >>> (MAX_BYTES - length);
        unfinished[size] = size;
        offsets[++size] = end;
        return true;
    }

    void mergeAll() {
        for (int count = size; count > 0; ) {
            count = mergeBestPairs(count);
            rankNewPairs();
        }
    }

    /** Appends the ids of the pre-token that was added {@code index}th. */
    void appendTo(TokenBuffer out, int index) {
        int first = out.size();
        int[] appended = out.reserve(MAX_BYTES);
        int end = first;
        for (long places = tokenPlaces[index] & ~1L; (places & (places - 1)) != 0; places &= places - 1) {
            appended[end++] = ids[offsets[index] + Long.numberOfTrailingZeros(places)];
        }
        out.setSize(end);
        model.spellOutPartials(out, first);
    }

    /** Returns how many pre-tokens may have more to merge. */
    private int mergeBestPairs(int count) {
        int left = 0;
        pairCount = 0;
        for (int i = 0; i < count; i++) {
            int index = unfinished[i];
            int best = bestOfBlock(offsets[index]);
            for (int block = offsets[index] + BLOCK; block < offsets[index + 1]; block += BLOCK) {
                best = Math.min(best, bestOfBlock(block));
            }
            if (best >>> PLACE_BITS != NO_MERGE >>> PLACE_BITS) {
                merge(index, best & PLACE_MASK, model.idOfRank(best >>> PLACE_BITS));
                unfinished[left++] = index;
            }
        }
        return left;
    }

    private int bestOfBlock(int at) {
        return Math.min(
                Math.min(bestOfFour(at + 12), bestOfFour(at)), Math.min(bestOfFour(at + 4), bestOfFour(at + 8)));
    }

    private int bestOfFour(int at) {
        return Math.min(Math.min(candidates[at + 3], candidates[at]), Math.min(candidates[at + 1], candidates[at + 2]));
    }

    private void merge(int index, int place, int id) {
        int offset = offsets[index];
        long later = tokenPlaces[index] & (-2L << place);
        int previous = Long.SIZE - 1 - Long.numberOfLeadingZeros(tokenPlaces[index] & ~(-1L << place));
        int next = Long.numberOfTrailingZeros(later & (later - 1));
        tokenPlaces[index] ^= Long.lowestOneBit(later);
        ids[offset + place] = id;
        candidates[offset + Long.numberOfTrailingZeros(later)] = NO_MERGE;
        addPair(offset, previous, BpeModel.pair(ids[offset + previous], id));
        addPair(offset, place, BpeModel.pair(id, ids[offset + next]));
    }

    private void addPair(int offset, int place, long pair) {
        candidates[offset + place] = NO_MERGE;
        pairs[pairCount] = pair;
        pairPlaces[pairCount++] = offset << PLACE_BITS | place;
    }

    /** The loops that read the model do not branch on what they read, so their reads are all under way at once. */
    private void rankNewPairs() {
        for (int i = 0; i < pairCount; i++) {
            promising[i] = model.mayMerge(pairs[i]);
        }
        int kept = 0;
        for (int i = 0; i < pairCount; i++) {
            int step = promising[i];
            keptPairs[kept] = i;
            kept += step;
        }
        for (int i = 0; i < kept; i++) {
            firstSlots[i] = model.firstSlot(pairs[keptPairs[i]]);
        }
        for (int i = 0; i < kept; i++) {
            int pair = keptPairs[i];
            int place = pairPlaces[pair] & PLACE_MASK;
            candidates[(pairPlaces[pair] >>> PLACE_BITS) + place] =
                    candidate(model.rank(pairs[pair], firstSlots[i]), place);
        }
    }

    private static int candidate(int rank, int place) {
        return (rank << PLACE_BITS | place) & Integer.MAX_VALUE;
    }
}
