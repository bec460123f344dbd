package io.warmpath.index;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The fleet's map from key to holders, for one tier. One writer at a time; readers never wait or retry.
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
    private static final double LOAD_WHEN_COPIED = 0.6;
    private static final double MAX_LOAD = 0.8;
    private static final double MIN_LOAD = 0.15;

    private static final class Shard {
        final AtomicLongArray keys;
        final AtomicReferenceArray<@Nullable Holders> holders;
        int used;
        int live;

        Shard(int cells) {
            keys = new AtomicLongArray(cells);
            holders = new AtomicReferenceArray<>(cells);
        }

        /** The key's cell, or the complement of the free cell where it would go. */
        int find(long key) {
            int cells = keys.length();
            int cell = (int) ((((key << SHARD_BITS) >>> 32) * cells) >>> 32);
            while (true) {
                long found = keys.getAcquire(cell);
                if (found == 0) {
                    return ~cell;
                }
                if (found == key) {
                    return cell;
                }
                cell = cell + 1 == cells ? 0 : cell + 1;
            }
        }

        Holders at(int cell) {
            Holders found = cell < 0 ? null : holders.getAcquire(cell);
            return found == null ? Holders.NONE : found;
        }

        void fill(int freeCell, long key, Holders set) {
            holders.setRelease(freeCell, set);
            keys.setRelease(freeCell, key);
            used++;
            live++;
        }

        Shard compacted() {
            Shard copy = new Shard(MIN_CELLS + (int) (live / LOAD_WHEN_COPIED));
            for (int cell = 0; cell < keys.length(); cell++) {
                Holders set = holders.getPlain(cell);
                if (set != null) {
                    long key = keys.getPlain(cell);
                    copy.fill(~copy.find(key), key, set);
                }
            }
            return copy;
        }

        boolean needsCompacting() {
            int cells = keys.length();
            return used > cells * MAX_LOAD || live < (cells - 2 * MIN_CELLS) * MIN_LOAD;
        }
    }

    private final AtomicReferenceArray<Shard> shards = new AtomicReferenceArray<>(1 << SHARD_BITS);
    private final Map<Holders, Holders> interned = new HashMap<>();

    // Consecutive blocks nearly always make the same change to the same set.
    private Holders lastBefore = Holders.NONE;
    private Holders lastAfter = Holders.NONE;
    private int lastSlot = -1;

    HolderTable() {
        for (int i = 0; i < shards.length(); i++) {
            shards.set(i, new Shard(MIN_CELLS));
        }
    }

    Holders get(long key) {
        Shard shard = shards.getAcquire(shardOf(key));
        return shard.at(shard.find(key));
    }

    /** For each slot, how many leading keys it holds. Slots that hold none are left as they are. */
    @SuppressWarnings("ReferenceEquality") // Interned.
    void match(long[] keys, int count, int[] matchedBySlot) {
        if (count == 0) {
            return;
        }
        Holders previous = get(keys[0]);
        long[] unbroken = previous.copyOfWords();
        boolean anyLeft = !previous.isEmpty();
        for (int position = 1; anyLeft; position++) {
            Holders holders = position < count ? get(keys[position]) : Holders.NONE;
            if (holders != previous) {
                anyLeft = keepOnly(holders, unbroken, position, matchedBySlot);
                previous = holders;
            }
        }
    }

    private static boolean keepOnly(Holders holders, long[] unbroken, int position, int[] matchedBySlot) {
        long left = 0;
        for (int word = 0; word < unbroken.length; word++) {
            for (long ended = unbroken[word] & ~holders.word(word); ended != 0; ended &= ended - 1) {
                int slot = word * Long.SIZE + Long.numberOfTrailingZeros(ended);
                if (slot < matchedBySlot.length) {
                    matchedBySlot[slot] = position;
                }
            }
            unbroken[word] &= holders.word(word);
            left |= unbroken[word];
        }
        return left != 0;
    }

    /** Records whether the slot holds the key. False if that was so already. */
    boolean set(long key, int slot, boolean held) {
        Shard shard = shards.getPlain(shardOf(key));
        int cell = shard.find(key);
        Holders before = shard.at(cell);
        if (before.contains(slot) == held) {
            return false;
        }
        Holders after = toggle(before, slot);
        if (cell < 0) {
            shard.fill(~cell, key, after);
        } else {
            shard.holders.setRelease(cell, after.isEmpty() ? null : after);
            shard.live += (before.isEmpty() ? 1 : 0) - (after.isEmpty() ? 1 : 0);
        }
        if (shard.needsCompacting()) {
            shards.setRelease(shardOf(key), shard.compacted());
        }
        return true;
    }

    int distinctHolderSets() {
        return interned.size();
    }

    @SuppressWarnings("ReferenceEquality") // Interned.
    private Holders toggle(Holders before, int slot) {
        if (before != lastBefore || slot != lastSlot) {
            Holders toggled = before.toggled(slot);
            lastAfter = toggled.isEmpty() ? Holders.NONE : interned.computeIfAbsent(toggled, set -> set);
            lastBefore = before;
            lastSlot = slot;
        }
        if (!lastAfter.isEmpty()) {
            lastAfter.uses++;
        }
        if (!before.isEmpty() && --before.uses == 0) {
            interned.remove(before);
        }
        return lastAfter;
    }

    private static int shardOf(long key) {
        return (int) (key >>> (Long.SIZE - SHARD_BITS));
    }
}
