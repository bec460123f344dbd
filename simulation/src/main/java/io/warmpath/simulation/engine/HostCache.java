package io.warmpath.simulation.engine;

import io.warmpath.index.events.Tier;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The offload tier: copies of computed blocks in CPU memory, evicted by LRU. Not thread-safe. */
final class HostCache {
    private final int capacity;
    private final BlockPool pool;

    HostCache(int capacity) {
        this.capacity = capacity;
        this.pool = new BlockPool(capacity);
    }

    /** How many consecutive blocks it holds, from {@code from} and before {@code to}. */
    int match(long[] hashes, int from, int to) {
        int end = from;
        while (end < to && pool.find(hashes[end]) != BlockPool.NONE) {
            end++;
        }
        return end - from;
    }

    /** Copies what it lacks of a sequence's first blocks, and counts them all as just used. */
    void keep(long[] hashes, int count, Consumer<CacheEvent> events) {
        int[] blocks = new int[Math.min(count, capacity)];
        Arrays.setAll(blocks, i -> pool.find(hashes[i]));
        Arrays.stream(blocks).filter(block -> block != BlockPool.NONE).forEach(pool::share);
        int[] missing = IntStream.range(0, blocks.length)
                .filter(i -> blocks[i] == BlockPool.NONE)
                .toArray();
        if (missing.length > pool.empty()) {
            events.accept(new CacheEvent.Removed(pool.evict(missing.length - pool.empty()), Tier.CPU));
        }
        for (int i : missing) {
            blocks[i] = pool.allocate();
            pool.store(blocks[i], hashes[i]);
        }
        if (missing.length > 0) {
            events.accept(new CacheEvent.Offloaded(
                    Arrays.stream(missing).mapToLong(i -> hashes[i]).toArray()));
        }
        for (int i = blocks.length - 1; i >= 0; i--) {
            pool.release(blocks[i]);
        }
    }
}
