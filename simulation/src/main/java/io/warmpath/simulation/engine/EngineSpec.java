package io.warmpath.simulation.engine;

/**
 * The size and speed of an engine.
 *
 * @param blockSize tokens in a KV block
 * @param blocks blocks in the KV cache
 * @param maxSequences the most requests that run at once
 * @param batchTokens the most tokens computed in one pass; a longer prompt is prefilled in chunks
 */
public record EngineSpec(int blockSize, int blocks, int maxSequences, int batchTokens, Timing timing, Offload offload) {
    /** A second cache in CPU memory, with its size and the time to load a token from it. */
    public record Offload(int blocks, double loadTokenNanos) {
        public static final Offload NONE = new Offload(0, 0);
    }

    /** What carries KV state from a prefill worker. Transfers take turns on it, but their fixed times overlap. */
    public record Link(long fixedNanos, double tokenNanos) {
        public static final Link DEFAULT = new Link(10_000_000, 4096);
    }

    public static final EngineSpec DEFAULT = new EngineSpec(16, 4096, 256, 2048, Timing.GPU);

    public EngineSpec {
        if (blockSize < 1 || blocks < 1 || maxSequences < 1 || batchTokens < 1) {
            throw new IllegalArgumentException("blockSize, blocks, maxSequences and batchTokens must be at least 1");
        }
    }

    public EngineSpec(int blockSize, int blocks, int maxSequences, int batchTokens, Timing timing) {
        this(blockSize, blocks, maxSequences, batchTokens, timing, Offload.NONE);
    }

    public EngineSpec withCache(int blockSize, int blocks) {
        return new EngineSpec(blockSize, blocks, maxSequences, batchTokens, timing, offload);
    }

    public EngineSpec withTiming(Timing timing) {
        return new EngineSpec(blockSize, blocks, maxSequences, batchTokens, timing, offload);
    }

    /** The most prompt and output tokens that one request may have together. */
    public long contextTokens() {
        return (long) blockSize * blocks;
    }

    public int blocksInAllTiers() {
        return blocks + offload.blocks();
    }

    int blocksFor(int tokens) {
        return (tokens + blockSize - 1) / blockSize;
    }
}
