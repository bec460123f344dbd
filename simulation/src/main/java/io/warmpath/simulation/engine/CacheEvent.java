package io.warmpath.simulation.engine;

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
            @Nullable String salt) implements CacheEvent {}

    record Removed(long[] hashes) implements CacheEvent {}
}
