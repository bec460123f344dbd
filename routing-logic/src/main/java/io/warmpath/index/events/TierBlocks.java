package io.warmpath.index.events;

import java.util.Arrays;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One worker's blocks in one tier: the engine's handles, how many copies each has, and our key for each.
 *
 * <p>A block whose key is not known yet is <em>unplaced</em>: its copies are counted, and its parent's handle stands
 * where its key would. {@link #holds} and {@link #keyCount} are for any thread, the rest for the index's writer.
 */
final class TierBlocks {
    /** Told when a key enters or leaves the tier, except by {@link #clear}. */
    interface Watcher {
        default void entered(long key) {}

        default void left(long key) {}
    }

    private final int slot;
    private final HolderTable holders;
    private final Watcher watcher;
    private final CountedTable handles;

    /** Claims beyond a key's first. Two handles share a key when the engine tells apart what its events do not. */
    private final CountedTable furtherClaims;

    private final AtomicInteger keyCount = new AtomicInteger();
    private int unplacedCount;

    TierBlocks(int slot, HolderTable holders, long seed, Watcher watcher) {
        this.slot = slot;
        this.holders = holders;
        this.watcher = watcher;
        this.handles = new CountedTable(seed);
        this.furtherClaims = new CountedTable(seed);
    }

    boolean holds(long key) {
        return keyCount() > 0 && holders.get(key).contains(slot);
    }

    int keyCount() {
        return keyCount.getAcquire();
    }

    int handleCount() {
        return handles.size();
    }

    boolean hasUnplaced() {
        return unplacedCount > 0;
    }

    /** The block's key, or 0 if it is absent or unplaced. */
    long keyOf(long handle) {
        int cell = handles.find(handle);
        return cell < 0 || handles.isMarked(cell) ? 0 : handles.value(cell);
    }

    /** The parent of an unplaced block, and nothing for any other. */
    OptionalLong parentOfUnplaced(long handle) {
        int cell = handles.find(handle);
        return cell >= 0 && handles.isMarked(cell) ? OptionalLong.of(handles.value(cell)) : OptionalLong.empty();
    }

    /** Makes a coming {@link #add} of each key quicker. */
    void expect(long[] keys) {
        holders.fetch(keys, 0, keys.length);
    }

    /** Makes a coming {@link #remove} of each handle quicker. */
    void expectRemoval(long[] leaving) {
        long[] keys = new long[leaving.length];
        Arrays.setAll(keys, i -> keyOf(leaving[i]));
        expect(keys);
    }

    void add(long handle, long key) {
        int cell = handles.find(handle);
        if (cell < 0) {
            handles.insert(cell, handle, key, false);
            claim(key);
        } else {
            handles.retain(cell);
            place(handle, key);
        }
    }

    void addUnplaced(long handle, long parent) {
        int cell = handles.find(handle);
        if (cell < 0) {
            handles.insert(cell, handle, parent, true);
            unplacedCount++;
        } else {
            handles.retain(cell);
        }
    }

    /** Gives the block its key, if it is here and unplaced. */
    void place(long handle, long key) {
        int cell = handles.find(handle);
        if (cell >= 0 && handles.isMarked(cell)) {
            handles.update(cell, key);
            unplacedCount--;
            claim(key);
        }
    }

    /** Removes one copy. True if it was the last. */
    boolean remove(long handle) {
        int cell = handles.find(handle);
        if (cell < 0) {
            return false;
        }
        long key = handles.value(cell);
        boolean unplaced = handles.isMarked(cell);
        if (!handles.release(cell)) {
            return false;
        }
        if (unplaced) {
            unplacedCount--;
        } else {
            disclaim(key);
        }
        return true;
    }

    /** Holds the key until a matching {@link #disclaim}. */
    void claim(long key) {
        if (holders.set(key, slot, true)) {
            keyCount.setRelease(keyCount.getPlain() + 1);
            watcher.entered(key);
            return;
        }
        int cell = furtherClaims.find(key);
        if (cell < 0) {
            furtherClaims.insert(cell, key, 0, false);
        } else {
            furtherClaims.retain(cell);
        }
    }

    void disclaim(long key) {
        int cell = furtherClaims.find(key);
        if (cell >= 0) {
            furtherClaims.release(cell);
        } else if (holders.set(key, slot, false)) {
            keyCount.setRelease(keyCount.getPlain() - 1);
            watcher.left(key);
        }
    }

    /** Keys claimed without a handle must have been disclaimed first. */
    void clear() {
        keyCount.set(0);
        handles.forEachUnmarkedValue(key -> holders.set(key, slot, false));
        handles.clear();
        furtherClaims.clear();
        unplacedCount = 0;
    }
}
