package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.BpeModel.NO_MERGE;

import java.util.Arrays;
import java.util.function.BooleanSupplier;

/**
 * Turns one pre-token into tokens by merging the best-ranked pair, leftmost first, until none is left. Not thread-safe.
 *
 * <p>A long pre-token is merged a window at a time, so time is linear and memory constant. This is exact because a
 * sequence of tokens is the result for its bytes precisely when each two neighbours are the result for theirs: the
 * first merge to cross a boundary in the whole would also cross it in the pair alone. So each window starts a few
 * tokens back, and if it reproduces the first of them, it joins correctly to those before.
 */
final class BpeMerger {
    private static final int WINDOW_BYTES = 512;
    private final BpeModel model;
    // Indexed by the offset of a token's first byte. A rank is that of the token with the next.
    private int[] ids = new int[0];
    private int[] ranks = new int[0];
    private int[] next = new int[0];
    private int[] previous = new int[0];
    /** Rank and offset of candidate merges, some of them out of date. */
    private long[] heap = new long[0];

    private int heapSize;

    BpeMerger(BpeModel model) {
        this.model = model;
    }

    /** Returns false when out of time. */
    boolean encode(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        int whole = model.wholeToken(text, from, to);
        if (whole >= 0) {
            out.add(whole);
            return true;
        }
        for (int i = from; i < to; i++) {
            if (model.idOfByte(text[i]) < 0) {
                byte[] known = knownBytes(text, from, to);
                return mergeInWindows(known, 0, known.length, out, outOfTime);
            }
        }
        return mergeInWindows(text, from, to, out, outOfTime);
    }

    private byte[] knownBytes(byte[] text, int from, int to) {
        byte[] known = new byte[to - from];
        int count = 0;
        for (int i = from; i < to; i++) {
            if (model.idOfByte(text[i]) >= 0) {
                known[count++] = text[i];
            }
        }
        return Arrays.copyOf(known, count);
    }

    private boolean mergeInWindows(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        int first = out.size();
        int done = from + Math.min(to - from, WINDOW_BYTES);
        merge(text, from, done, out);
        while (done < to) {
            if (outOfTime.getAsBoolean()) {
                return false;
            }
            int start = done;
            done += Math.min(to - done, WINDOW_BYTES);
            int kept = out.size();
            for (int back = 2; ; back *= 2) {
                for (int limit = Math.max(first, kept - back); kept > limit; ) {
                    start -= model.length(out.array()[--kept]);
                }
                int expected = out.array()[kept];
                out.setSize(kept);
                merge(text, start, done, out);
                if (kept == first || out.array()[kept] == expected) {
                    break;
                }
            }
        }
        model.spellOutPartials(out, first);
        return true;
    }

    private void merge(byte[] text, int from, int to, TokenBuffer out) {
        int length = to - from;
        if (ids.length <= length) {
            ids = new int[2 * length + 1];
            ranks = new int[ids.length];
            next = new int[ids.length];
            previous = new int[ids.length];
            heap = new long[3 * ids.length];
        }
        for (int i = 0; i < length; i++) {
            ids[i] = model.idOfByte(text[from + i]);
            ranks[i] = i + 1 < length ? model.rankOfBytes(text[from + i], text[from + i + 1]) : NO_MERGE;
            next[i] = i + 1;
            previous[i] = i - 1;
        }
        mergeByHeap(length);
        for (int i = 0; i < length; i = next[i]) {
            out.add(ids[i]);
        }
    }

    private void mergeByHeap(int length) {
        for (int i = 0; i < length; i++) {
            offer(i);
        }
        while (heapSize > 0) {
            long best = poll();
            int at = (int) best;
            if (best == candidate(at)) {
                mergeAt(at, length);
                offer(at);
                if (at > 0) {
                    offer(previous[at]);
                }
            }
        }
    }

    private long candidate(int at) {
        return (long) ranks[at] << Integer.SIZE | at;
    }

    private void mergeAt(int at, int length) {
        int id = model.idOfRank(ranks[at]);
        int after = next[next[at]];
        ranks[next[at]] = NO_MERGE;
        ids[at] = id;
        next[at] = after;
        previous[after] = at;
        ranks[at] = after < length ? model.rank(id, ids[after]) : NO_MERGE;
        if (at > 0) {
            ranks[previous[at]] = model.rank(ids[previous[at]], id);
        }
    }

    private void offer(int at) {
        if (ranks[at] == NO_MERGE) {
            return;
        }
        long candidate = candidate(at);
        int hole = heapSize++;
        for (; hole > 0 && heap[(hole - 1) / 2] > candidate; hole = (hole - 1) / 2) {
            heap[hole] = heap[(hole - 1) / 2];
        }
        heap[hole] = candidate;
    }

    private long poll() {
        long best = heap[0];
        long last = heap[--heapSize];
        int hole = 0;
        for (int child = 1; child < heapSize; child = 2 * hole + 1) {
            if (child + 1 < heapSize && heap[child + 1] < heap[child]) {
                child++;
            }
            if (heap[child] >= last) {
                break;
            }
            heap[hole] = heap[child];
            hole = child;
        }
        heap[hole] = last;
        return best;
    }
}
