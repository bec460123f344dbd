package io.warmpath.prompt.tokenizer;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A byte-level BPE vocabulary and its merges, in primitive arrays. Immutable. */
final class BpeModel {
    static final int ID_BITS = 20;
    static final int NO_MERGE = Integer.MAX_VALUE;

    private static final int RANK_BITS = Long.SIZE - 1 - 2 * ID_BITS;
    private static final long EMPTY = -1;
    private static final int FILTER_BITS = 21;

    /** -1 for a byte that has no token, which the library drops. */
    private final int[] idOfByte;

    private final int firstPartialId;

    private final int[] rankOfBytePair = new int[1 << 16];
    /** Open addressing; each slot is left id, right id and rank. */
    private final long[] merges;

    private final int[] idOfRank;

    /** In most models each merge makes the next id, which saves a wait for memory. -1 in the others. */
    private final int firstMergedId;

    /** A bit for each pair's hash. Most pairs do not merge, and this filter fits in the processor's cache. */
    private final long[] mayMerge = new long[1 << (FILTER_BITS - 6)];

    /** Null where a part of a pre-token would not be encoded as a pre-token is. */
    private final @Nullable Seams seams;
    /** Token {@code id} is {@code tokenBytes[tokenStarts[id], tokenStarts[id + 1])}. */
    private final int[] tokenStarts;

    private final byte[] tokenBytes;
    /** Open addressing over ids by their bytes. Empty unless a pre-token that is a token skips merging. */
    private final int[] wholeTokens;

    BpeModel(BpeVocabulary vocabulary, boolean ignoresMerges) {
        idOfByte = vocabulary.idOfByte();
        firstPartialId = vocabulary.firstPartialId();
        merges = new long[tableSize(vocabulary.mergeCount())];
        Arrays.fill(merges, EMPTY);
        idOfRank = new int[vocabulary.mergeCount()];
        int[] ids = vocabulary.merges();
        for (int rank = 0; rank < idOfRank.length; rank++) {
            addMerge(rank, pair(ids[3 * rank], ids[3 * rank + 1]), ids[3 * rank + 2]);
        }
        boolean inOrder = idOfRank.length > 0
                && IntStream.range(0, idOfRank.length).allMatch(rank -> idOfRank[rank] == idOfRank[0] + rank);
        firstMergedId = inOrder ? idOfRank[0] : -1;
        Arrays.setAll(rankOfBytePair, pair -> {
            int left = idOfByte[pair >>> 8];
            int right = idOfByte[pair & 0xFF];
            return left < 0 || right < 0 ? NO_MERGE : rank(left, right);
        });

        byte[][] tokens = vocabulary.tokens();
        tokenStarts = new int[tokens.length + 1];
        ByteArrayOutputStream allBytes = new ByteArrayOutputStream();
        wholeTokens = new int[ignoresMerges ? tableSize(tokens.length) : 0];
        Arrays.fill(wholeTokens, -1);
        for (int id = 0; id < tokens.length; id++) {
            allBytes.writeBytes(tokens[id]);
            tokenStarts[id + 1] = allBytes.size();
            if (ignoresMerges && tokens[id].length > 0) {
                addWholeToken(id, tokens[id]);
            }
        }
        tokenBytes = allBytes.toByteArray();
        seams = ignoresMerges || Arrays.stream(idOfByte).anyMatch(id -> id < 0) ? null : new Seams(tokens);
    }

    /** Whether the file's ids and ranks fit these tables, with room for this many more of each. */
    static boolean fits(TokenizerFile file, int more) {
        return file.mergeCount() < (1 << RANK_BITS) - more
                && Collections.max(file.vocabulary().values()) < (1 << ID_BITS) - more;
    }

    int idOfByte(byte b) {
        return idOfByte[b & 0xFF];
    }

    int rankOfBytes(byte left, byte right) {
        return rankOfBytePair[(left & 0xFF) << 8 | (right & 0xFF)];
    }

    /** Lower ranks merge first. */
    int rank(int left, int right) {
        long pair = pair(left, right);
        return mayMerge(pair) == 0 ? NO_MERGE : rank(pair, firstSlot(pair));
    }

    /** 0 for most pairs that do not merge, and otherwise 1. */
    int mayMerge(long pair) {
        int bit = filterBit(pair);
        return (int) (mayMerge[bit >>> 6] >>> bit) & 1;
    }

    /** The slot in which a pair is most likely to be. Reading it is the slow part of finding a rank. */
    long firstSlot(long pair) {
        return merges[firstSlotIndex(pair)];
    }

    int rank(long pair, long firstSlot) {
        long slot = firstSlot >>> RANK_BITS == pair ? firstSlot : merges[mergeSlot(pair)];
        return slot == EMPTY ? NO_MERGE : (int) slot & ((1 << RANK_BITS) - 1);
    }

    int idOfRank(int rank) {
        return firstMergedId >= 0 ? firstMergedId + rank : idOfRank[rank];
    }

    @Nullable
    Seams seams() {
        return seams;
    }

    int tokenCount() {
        return tokenStarts.length - 1;
    }

    /** Returns the offset after the token's bytes. */
    int copyToken(int id, byte[] into, int at) {
        System.arraycopy(tokenBytes, tokenStarts[id], into, at, length(id));
        return at + length(id);
    }

    int length(int id) {
        return tokenStarts[id + 1] - tokenStarts[id];
    }

    /** The token that a whole pre-token stands for without merging, or -1. */
    int wholeToken(byte[] text, int from, int to) {
        if (wholeTokens.length == 0) {
            return -1;
        }
        for (int slot = wholeTokenSlot(text, from, to); ; slot = (slot + 1) & (wholeTokens.length - 1)) {
            int id = wholeTokens[slot];
            if (id < 0 || Arrays.equals(tokenBytes, tokenStarts[id], tokenStarts[id + 1], text, from, to)) {
                return id;
            }
        }
    }

    /** Replaces each id from {@code first} on that is only the start of a character by the tokens of its bytes. */
    void spellOutPartials(TokenBuffer ids, int first) {
        int at = first;
        while (at < ids.size() && ids.array()[at] < firstPartialId) {
            at++;
        }
        if (at == ids.size()) {
            return;
        }
        int[] rest = ids.copyFrom(at);
        ids.setSize(at);
        for (int id : rest) {
            if (id < firstPartialId) {
                ids.add(id);
                continue;
            }
            for (int i = tokenStarts[id]; i < tokenStarts[id + 1]; i++) {
                ids.add(idOfByte(tokenBytes[i]));
            }
        }
    }

    private void addMerge(int rank, long pair, int merged) {
        merges[mergeSlot(pair)] = pair << RANK_BITS | rank;
        idOfRank[rank] = merged;
        mayMerge[filterBit(pair) >>> 6] |= 1L << filterBit(pair);
    }

    private static int filterBit(long pair) {
        return (int) ((pair * Words.SPREAD) >>> (Long.SIZE - FILTER_BITS));
    }

    private int firstSlotIndex(long pair) {
        return (int) ((pair * Words.SPREAD) >>> 39) & (merges.length - 1);
    }

    private int mergeSlot(long pair) {
        int mask = merges.length - 1;
        int slot = firstSlotIndex(pair);
        while (merges[slot] != EMPTY && merges[slot] >>> RANK_BITS != pair) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private void addWholeToken(int id, byte[] token) {
        int slot = wholeTokenSlot(token, 0, token.length);
        while (wholeTokens[slot] >= 0) {
            slot = (slot + 1) & (wholeTokens.length - 1);
        }
        wholeTokens[slot] = id;
    }

    private int wholeTokenSlot(byte[] text, int from, int to) {
        return Words.hash(text, from, to) & (wholeTokens.length - 1);
    }

    static long pair(int left, int right) {
        return (long) left << ID_BITS | right;
    }

    /** A power of two that leaves the table at most half full. */
    private static int tableSize(int entries) {
        return Integer.highestOneBit(entries + 1) * 4;
    }
}
