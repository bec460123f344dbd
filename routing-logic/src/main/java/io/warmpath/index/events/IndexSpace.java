package io.warmpath.index.events;

import io.warmpath.index.MemoryBudget;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shares the event index's memory among its workers. While the total is within the limit any worker may grow; past it,
 * only those under an equal share. Changes need the index's write lock.
 */
final class IndexSpace {
    private static final Logger LOG = LoggerFactory.getLogger(IndexSpace.class);

    /** The rest is for workers under their share, so that the total never passes the budget by much. */
    private static final double SHARED_PART = 0.9;

    private final MemoryBudget budget;
    private final AtomicInteger workers = new AtomicInteger();
    private long usedBytes;
    private boolean warned;

    IndexSpace(MemoryBudget budget) {
        this.budget = budget;
    }

    void workersChanged(int by) {
        workers.addAndGet(by);
    }

    void bytesChanged(long by) {
        usedBytes += by;
    }

    boolean hasRoom(long ownBytes, long moreBytes) {
        long limit = budget.eventBytes();
        long total = usedBytes + moreBytes;
        boolean room = total <= SHARED_PART * limit
                || (total <= limit && ownBytes + moreBytes <= limit / Math.max(1, workers.get()));
        if (!room && !warned) {
            warned = true;
            LOG.warn(
                    "The index of KV events has used its {} MiB, so some cached blocks go unnoticed. Raise limits.index_mib, and the heap.",
                    limit >> 20);
        }
        return room;
    }

    long recentKeysPerWorker() {
        return budget.recentKeys() / Math.max(1, workers.get());
    }
}
