package io.warmpath.index.events;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.function.LongSupplier;

/**
 * How long the blocks that a worker evicts had gone unused. Thread-safe.
 *
 * <p>Engines publish no hits, so a block counts as used when it is stored and when we route a prompt that contains it.
 * Only one key in 16 is timed, chosen by its low bits, since blocks that are evicted together have about the same age.
 */
final class LastUse implements TierBlocks.Listener {
    private static final int SAMPLE_MASK = 15;

    /** The share of the estimate that each timed eviction replaces is one over this. */
    private static final int SMOOTHING = 4;

    private static final long NEVER = Long.MIN_VALUE;

    private final LongSupplier nanoClock;

    @GuardedBy("this")
    private final CountedTable usedAtByKey;

    /** Only the holder of the index's write lock uses this. */
    private long firstStoredAt = NEVER;

    @GuardedBy("this")
    private boolean hasTimedEviction;

    private volatile long tailUsedAt = NEVER;

    LastUse(LongSupplier nanoClock, long seed) {
        this.nanoClock = nanoClock;
        this.usedAtByKey = new CountedTable(seed);
    }

    long tailAgeNanos() {
        long usedAt = tailUsedAt;
        return usedAt == NEVER ? -1 : Math.max(0, nanoClock.getAsLong() - usedAt);
    }

    synchronized void used(long[] keys, int count) {
        long now = nanoClock.getAsLong();
        for (int i = 0; i < count; i++) {
            int cell = isTimed(keys[i]) ? usedAtByKey.find(keys[i]) : -1;
            if (cell >= 0) {
                usedAtByKey.update(cell, now);
            }
        }
    }

    @Override
    public void entered(long key) {
        if (firstStoredAt == NEVER) {
            firstStoredAt = nanoClock.getAsLong();
        }
        if (isTimed(key)) {
            synchronized (this) {
                usedAtByKey.insert(usedAtByKey.find(key), key, nanoClock.getAsLong(), false);
            }
        }
    }

    @Override
    public void left(long key) {
        if (isTimed(key)) {
            timedKeyLeft(key);
        } else if (tailUsedAt == NEVER) {
            // A cache's first evictions are of its first blocks.
            tailUsedAt = firstStoredAt;
        }
    }

    synchronized void clear() {
        usedAtByKey.clear();
        firstStoredAt = NEVER;
        hasTimedEviction = false;
        tailUsedAt = NEVER;
    }

    private synchronized void timedKeyLeft(long key) {
        int cell = usedAtByKey.find(key);
        long usedAt = usedAtByKey.value(cell);
        usedAtByKey.release(cell);
        long before = hasTimedEviction ? tailUsedAt : usedAt;
        tailUsedAt = before + (usedAt - before) / SMOOTHING;
        hasTimedEviction = true;
    }

    private static boolean isTimed(long key) {
        return (key & SAMPLE_MASK) == 0;
    }
}
