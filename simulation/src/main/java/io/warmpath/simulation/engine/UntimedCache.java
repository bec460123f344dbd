package io.warmpath.simulation.engine;

import java.util.List;

/** An engine's KV cache without its scheduler, for a caller that knows when each request starts and ends. Not thread-safe. */
public final class UntimedCache {
    private final int blockSize;
    private final PrefixCache cache;

    public UntimedCache(EngineSpec spec, long hashSeed) {
        this.blockSize = spec.blockSize();
        this.cache = new PrefixCache(spec, hashSeed);
    }

    /** Pins the cached prefix and stores the rest of the prompt. False, changing nothing, if it does not fit. */
    public boolean prefill(Sequence sequence) {
        boolean fits = cache.admit(sequence);
        if (fits) {
            sequence.cachedTokens = sequence.computedTokens;
            cache.extend(sequence, sequence.pendingTokens());
        }
        return fits;
    }

    /** Stores the output block by block while there is room, and makes all of the sequence evictable. */
    public void complete(Sequence sequence) {
        while (sequence.computedTokens < sequence.kvTokens() && cache.hasRoom(sequence, blockSize)) {
            cache.extend(sequence, Math.min(blockSize, sequence.kvTokens() - sequence.computedTokens));
        }
        cache.release(sequence);
    }

    public List<CacheEvent> takeEvents() {
        return cache.takeEvents();
    }
}
