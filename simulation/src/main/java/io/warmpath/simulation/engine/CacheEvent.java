package io.warmpath.simulation.engine;

import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import io.warmpath.index.events.WorkerBlocks;
import org.jspecify.annotations.Nullable;

/** A change to the prefix cache, as engines publish it. Hashes mean nothing outside the engine that made them. */
@SuppressWarnings("ArrayRecordComponent") // Events are passed on, never compared, and boxing every token is slow.
public sealed interface CacheEvent {
    /**
     * Consecutive blocks of one sequence.
     *
     * @param parent the hash of the block before them; null at the start of a prompt
     * @param salt the request's cache salt, given only at the start of a prompt
     */
    record Stored(
            long[] hashes,
            @Nullable Long parent,
            int[] tokens,
            int blockSize,
            @Nullable String salt) implements CacheEvent {
        @Override
        public void applyTo(WorkerBlocks index) {
            index.store(new StoredBlocks(
                    hashes, parent, tokens, blockSize, Tier.GPU, StoredBlocks.NO_GROUP, null, salt, null));
        }
    }

    /** Blocks that were copied to CPU memory. As by vLLM's default, they are named by their hashes alone. */
    record Offloaded(long[] hashes) implements CacheEvent {
        @Override
        public void applyTo(WorkerBlocks index) {
            index.store(
                    new StoredBlocks(hashes, null, new int[0], 0, Tier.CPU, StoredBlocks.NO_GROUP, null, null, null));
        }
    }

    record Removed(long[] hashes, Tier tier) implements CacheEvent {
        @Override
        public void applyTo(WorkerBlocks index) {
            index.remove(hashes, tier, StoredBlocks.NO_GROUP);
        }
    }

    /** Applies the event to a router's index directly, without encoding it. */
    void applyTo(WorkerBlocks index);
}
