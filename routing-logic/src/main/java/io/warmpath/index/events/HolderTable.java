package io.warmpath.index.events;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * The fleet's map from key to holders, for one tier. One writer at a time; readers never wait.
 *
 * <p>Each shard is open-addressed, and a cell's key is written once. A key that nobody holds keeps its cell until the
 * shard fills and is replaced by a copy of its live cells. So a reader that finds its key can only ever read that key's
 * holders, as they were at some moment of the call.
 *
 * <p>Holder sets are interned. Along a prefix they change only where a worker's copy ends, so a lookup does one
 * comparison for most positions, however many workers there are.
 */
final class HolderTable {
    private static final int SHARD_BITS = 8;
    private static final int MIN_CELLS = 16;
    private static final int PREFETCHED_KEYS = 64;
    private static final double LOAD_WHEN_COPIED = 0.6;
    private static final double MAX_LOAD = 0.8;
    private static final double MIN_LOAD = 0.15;

    private static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);

    /** A cell is a key's two halves and its set's number, side by side so that one fetch brings all three. */
    private static final class Shard {
        private static final int CELL_INTS = 3;

        final int[] ints;
        final int cells;
        int used;
        int live;

        Shard(int cells) {
            this.cells = cells;
            this.ints = new int[cells * CELL_INTS];
        }

        /** The top bit chose the shard, so it is free to mark the cell as taken. */
        private static int high(long key) {
            return (int) (key >>> Integer.SIZE) | Integer.MIN_VALUE;
        }

        private int home(long key) {
            return (int) ((((key << SHARD_BITS) >>> 32) * cells) >>> 32) * CELL_INTS;
        }

        /** The offset of the key's cell, or the complement of the free cell's where it would go. */
        int find(long key) {
            int high = high(key);
            for (int cell = home(key); ; cell = cell + CELL_INTS == ints.length ? 0 : cell + CELL_INTS) {
                int found = (int) INTS.getAcquire(ints, cell);
                if (found == 0) {
                    return ~cell;
                }
                if (found == high && ints[cell + 1] == (int) key) {
                    return cell;
                }
            }
        }

        int setAt(int cell) {
            return cell < 0 ? HolderSets.NONE : (int) INTS.getAcquire(ints, cell + 2);
        }

        void fill(int freeCell, long key, int set) {
            ints[freeCell + 1] = (int) key;
            ints[freeCell + 2] = set;
            INTS.setRelease(ints, freeCell, high(key));
            used++;
            live++;
        }

        void change(int cell, int set) {
            live += (ints[cell + 2] == HolderSets.NONE ? 1 : 0) - (set == HolderSets.NONE ? 1 : 0);
            INTS.setRelease(ints, cell + 2, set);
        }

        Shard compacted() {
            Shard copy = new Shard(MIN_CELLS + (int) (live / LOAD_WHEN_COPIED));
            for (int cell = 0; cell < ints.length; cell += CELL_INTS) {
                if (ints[cell + 2] != HolderSets.NONE) {
                    long key = (long) ints[cell] << Integer.SIZE | Integer.toUnsignedLong(ints[cell + 1]);
                    copy.fill(~copy.find(key), key, ints[cell + 2]);
                }
            }
            return copy;
        }

        boolean needsCompacting() {
            return used > cells * MAX_LOAD || live < (cells - 2 * MIN_CELLS) * MIN_LOAD;
        }
    }

    private final AtomicReferenceArray<Shard> shards = new AtomicReferenceArray<>(1 << SHARD_BITS);
    private final HolderSets sets = new HolderSets();

    @SuppressWarnings("UnusedVariable") // keeps the JIT from dropping the reads
    private int prefetched;

    HolderTable() {
        for (int i = 0; i < shards.length(); i++) {
            shards.set(i, new Shard(MIN_CELLS));
        }
    }

    Holders get(long key) {
        Holders holders = null;
        while (holders == null) {
            holders = sets.find(setOf(key));
        }
        return holders;
    }

    private int setOf(long key) {
        Shard shard = shards.getAcquire(shardOf(key));
        return shard.setAt(shard.find(key));
    }

    /** For each slot, how many leading keys it holds. Slots that hold none are left as they are. */
    void match(long[] keys, int count, int[] matchedBySlot) {
        if (count == 0) {
            return;
        }
        Holders first = get(keys[0]);
        long[] unbroken = first.copyOfWords();
        boolean anyLeft = !first.isEmpty();
        int previous = HolderSets.NONE;
        for (int position = 1; anyLeft; position++) {
            if (position % PREFETCHED_KEYS == 1) {
                prefetch(keys, position, Math.min(count, position + PREFETCHED_KEYS));
            }
            int set = position < count ? setOf(keys[position]) : HolderSets.NONE;
            if (set != previous || set == HolderSets.NONE) {
                Holders holders = sets.find(set);
                anyLeft = keepOnly(holders != null ? holders : get(keys[position]), unbroken, position, matchedBySlot);
                previous = set;
            }
        }
    }

    /**
     * Brings the keys' cells into the processor's cache. In a large fleet each is a wait for memory, and only reads that
     * no branch depends on wait at the same time.
     */
    void prefetch(long[] keys, int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i++) {
            Shard shard = shards.getPlain(shardOf(keys[i]));
            sum += shard.ints[shard.home(keys[i])];
        }
        // Seldom written, since readers share its cache line.
        if (sum == 1) {
            prefetched++;
        }
    }

    private static boolean keepOnly(Holders holders, long[] unbroken, int position, int[] matchedBySlot) {
        long left = 0;
        for (int word = 0; word < unbroken.length; word++) {
            fill(matchedBySlot, word * Long.SIZE, unbroken[word] & ~holders.word(word), position);
            unbroken[word] &= holders.word(word);
            left |= unbroken[word];
        }
        return left != 0;
    }

    /** A run of slots at a time, since a system prompt ends at one position for the whole fleet. */
    private static void fill(int[] matchedBySlot, int firstSlot, long slots, int position) {
        long left = slots;
        while (left != 0) {
            long carried = left + Long.lowestOneBit(left);
            int to = Math.min(matchedBySlot.length, firstSlot + Long.numberOfTrailingZeros(carried));
            Arrays.fill(matchedBySlot, Math.min(to, firstSlot + Long.numberOfTrailingZeros(left)), to, position);
            left &= carried;
        }
    }

    /** Records whether the slot holds the key. False if that was so already. */
    boolean set(long key, int slot, boolean held) {
        Shard shard = shards.getPlain(shardOf(key));
        int cell = shard.find(key);
        int before = shard.setAt(cell);
        if (sets.get(before).contains(slot) == held) {
            return false;
        }
        int after = sets.toggle(before, slot);
        if (cell < 0) {
            shard.fill(~cell, key, after);
        } else {
            shard.change(cell, after);
        }
        if (shard.needsCompacting()) {
            shards.setRelease(shardOf(key), shard.compacted());
        }
        return true;
    }

    int distinctHolderSets() {
        return sets.size();
    }

    private static int shardOf(long key) {
        return (int) (key >>> (Long.SIZE - SHARD_BITS));
    }
}
