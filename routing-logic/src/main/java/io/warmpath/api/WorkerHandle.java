package io.warmpath.api;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Tells a {@link ManagedRouter} about one worker. Thread-safe, but pass KV events in the engine's order.
 *
 * <p>While events show no block on the worker, the router assumes that it caches what it was sent.
 */
public interface WorkerHandle {
    /** An unhealthy worker gets no requests. What is known of its cache is kept. */
    void setHealthy(boolean healthy);

    /**
     * The engine's {@code BlockStored} event, for blocks on the GPU.
     *
     * @param blockHashes the engine's own hashes of consecutive blocks
     * @param parentHash the hash of the block before them; empty at the start of a prompt
     * @param tokens the blocks' tokens, end to end
     * @param adapter the name of their LoRA adapter, if they have one
     * @throws IllegalArgumentException unless there are as many tokens as these blocks hold
     */
    void blocksStored(long[] blockHashes, OptionalLong parentHash, int[] tokens, @Nullable String adapter);

    /** The engine's {@code BlockRemoved} event. */
    void blocksRemoved(long[] blockHashes);

    /** The engine's {@code AllBlocksCleared} event. Also call it when the engine restarts. */
    void allBlocksCleared();

    /** Takes the worker out of the router. Its open placements end as usual, and later calls here are ignored. */
    void remove();
}
