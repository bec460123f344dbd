package io.warmpath.simulation.engine;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The KV cache. Every block is empty, in use, or idle: unused but still findable by its hash. Allocation takes an empty
 * block, else evicts the one that has been idle longest. As in vLLM, a block computed twice is held twice, under one
 * hash. Not thread-safe.
 */
final class BlockPool {
    static final class Block {
        private int users = 1;
        private boolean stored;
        private long hash;
        private @Nullable Block nextCopy;

        boolean idle() {
            return users == 0;
        }
    }

    private final int capacity;
    private final Map<Long, Block> oldestCopyByHash = new HashMap<>();
    private final Set<Block> idleOldestFirst = new LinkedHashSet<>();
    private int used;

    BlockPool(int capacity) {
        this.capacity = capacity;
    }

    int used() {
        return used;
    }

    @Nullable
    Block find(long hash) {
        return oldestCopyByHash.get(hash);
    }

    /** Adds a user to a block that {@link #find} returned. */
    void share(Block block) {
        if (block.users++ == 0) {
            idleOldestFirst.remove(block);
            used++;
        }
    }

    /** The caller has made sure that not every block is in use. */
    Block allocate(LongConsumer evictedHashes) {
        if (used + idleOldestFirst.size() == capacity) {
            Block victim = idleOldestFirst.iterator().next();
            idleOldestFirst.remove(victim);
            oldestCopyByHash.compute(victim.hash, (hash, copies) -> without(copies, victim));
            evictedHashes.accept(victim.hash);
        }
        used++;
        return new Block();
    }

    /** Makes a full block findable. */
    void store(Block block, long hash) {
        block.stored = true;
        block.hash = hash;
        Block copy = oldestCopyByHash.putIfAbsent(hash, block);
        if (copy != null) {
            while (copy.nextCopy != null) {
                copy = copy.nextCopy;
            }
            copy.nextCopy = block;
        }
    }

    void release(Block block) {
        if (--block.users == 0) {
            used--;
            if (block.stored) {
                idleOldestFirst.add(block);
            }
        }
    }

    private static @Nullable Block without(@Nullable Block copies, Block unwanted) {
        if (copies == unwanted) {
            return unwanted.nextCopy;
        }
        for (Block copy = copies; copy != null; copy = copy.nextCopy) {
            if (copy.nextCopy == unwanted) {
                copy.nextCopy = unwanted.nextCopy;
                break;
            }
        }
        return copies;
    }
}
