package io.warmpath.index.events;

import java.util.Arrays;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One worker's blocks in one tier: each block's engine hash, its number of copies, and our key for it.
 *
 * <p>A block whose key is not known yet is <em>unresolved</em>: its copies are counted, and its parent's engine hash is
 * stored in place of its key. Any thread may call {@link #holds} and {@link #keyCount}. The other methods need the
 * index's write lock.
 */
final class TierBlocks {
    /** Told when a key enters or leaves the tier, except by {@link #clear}. */
    interface Listener {
        default void entered(long key) {}

        default void left(long key) {}

        /** An engine hash has got its key. */
        default void named(long engineHash, long key) {}
    }

    private final int slot;
    private final HolderTable holders;
    private final Listener listener;
    private final CountedTable engineHashes;

    /** References to a key beyond its first. Two blocks share a key if they differ in something that events omit. */
    private final CountedTable extraReferences;

    private final AtomicInteger keyCount = new AtomicInteger();
    private int unresolvedCount;

    TierBlocks(int slot, HolderTable holders, long seed, Listener listener) {
        this.slot = slot;
        this.holders = holders;
        this.listener = listener;
        this.engineHashes = new CountedTable(seed);
        this.extraReferences = new CountedTable(seed);
    }

    boolean holds(long key) {
        return keyCount() > 0 && holders.get(key).contains(slot);
    }

    int keyCount() {
        return keyCount.getAcquire();
    }

    int engineHashCount() {
        return engineHashes.size();
    }

    boolean hasUnresolved() {
        return unresolvedCount > 0;
    }

    /** The block's key, or 0 if it is absent or unresolved. */
    long keyOf(long engineHash) {
        int cell = engineHashes.find(engineHash);
        return cell < 0 || engineHashes.isMarked(cell) ? 0 : engineHashes.value(cell);
    }

    /** The parent of an unresolved block, and nothing for any other. */
    OptionalLong parentOfUnresolved(long engineHash) {
        int cell = engineHashes.find(engineHash);
        return cell >= 0 && engineHashes.isMarked(cell)
                ? OptionalLong.of(engineHashes.value(cell))
                : OptionalLong.empty();
    }

    /** Makes adding these blocks quicker. */
    void prefetch(long[] blockHashes, long[] keys) {
        engineHashes.prefetch(blockHashes);
        holders.prefetch(keys, 0, keys.length);
    }

    /** Makes removing these blocks quicker. */
    void prefetch(long[] blockHashes) {
        engineHashes.prefetch(blockHashes);
        long[] keys = new long[blockHashes.length];
        Arrays.setAll(keys, i -> keyOf(blockHashes[i]));
        holders.prefetch(keys, 0, keys.length);
    }

    void add(long engineHash, long key) {
        int cell = engineHashes.find(engineHash);
        if (cell < 0) {
            engineHashes.insert(cell, engineHash, key, false);
            retain(key);
            listener.named(engineHash, key);
        } else {
            engineHashes.retain(cell);
            resolve(engineHash, key);
        }
    }

    void addUnresolved(long engineHash, long parent) {
        int cell = engineHashes.find(engineHash);
        if (cell < 0) {
            engineHashes.insert(cell, engineHash, parent, true);
            unresolvedCount++;
        } else {
            engineHashes.retain(cell);
        }
    }

    /** Gives the block its key, if it is here and unresolved. */
    void resolve(long engineHash, long key) {
        int cell = engineHashes.find(engineHash);
        if (cell >= 0 && engineHashes.isMarked(cell)) {
            engineHashes.update(cell, key);
            unresolvedCount--;
            retain(key);
            listener.named(engineHash, key);
        }
    }

    /** Removes one copy. True if it was the last. */
    boolean remove(long engineHash) {
        int cell = engineHashes.find(engineHash);
        if (cell < 0) {
            return false;
        }
        long key = engineHashes.value(cell);
        boolean unresolved = engineHashes.isMarked(cell);
        if (!engineHashes.release(cell)) {
            return false;
        }
        if (unresolved) {
            unresolvedCount--;
        } else {
            release(key);
        }
        return true;
    }

    /** Holds the key until a matching {@link #release}. */
    void retain(long key) {
        if (holders.set(key, slot, true)) {
            keyCount.setRelease(keyCount.getPlain() + 1);
            listener.entered(key);
            return;
        }
        int cell = extraReferences.find(key);
        if (cell < 0) {
            extraReferences.insert(cell, key, 0, false);
        } else {
            extraReferences.retain(cell);
        }
    }

    void release(long key) {
        int cell = extraReferences.find(key);
        if (cell >= 0) {
            extraReferences.release(cell);
        } else if (holders.set(key, slot, false)) {
            keyCount.setRelease(keyCount.getPlain() - 1);
            listener.left(key);
        }
    }

    /** Keys that were retained without an engine hash must have been released first. */
    void clear() {
        keyCount.set(0);
        engineHashes.forEachUnmarkedValue(key -> holders.set(key, slot, false));
        engineHashes.clear();
        extraReferences.clear();
        unresolvedCount = 0;
    }
}
