package io.warmpath.hashing;

import java.util.Arrays;

/**
 * Which of a prompt's blocks a recording names: each of those in its first 4,096 tokens, and then one in every 64 tokens.
 * This is part of the recording's format.
 */
public final class RecordedBlocks {
    public static final int FORMAT_VERSION = 1;

    /** The key of a recording's first line, whose value is the version. */
    public static final String FORMAT_KEY = "warmpath_recording";

    private static final int DENSE_TOKENS = 4096;
    private static final int SPARSE_TOKENS = 64;

    private final int dense;
    private final int stride;

    public RecordedBlocks(int blockSize) {
        this.dense = DENSE_TOKENS / blockSize;
        this.stride = Math.max(1, SPARSE_TOKENS / blockSize);
    }

    /** The tokens of a block. For text this is a fixed guess, so that a prefix has one length in all requests. */
    public static int blockSizeOf(PromptBlocks prompt) {
        return prompt.textBytes() > 0
                ? (int) (PromptHasher.TEXT_BLOCK_BYTES / BytesPerTokenEstimator.INITIAL_BYTES_PER_TOKEN)
                : Math.max(1, (int) prompt.tokensPerKey());
    }

    public long[] select(long[] keys) {
        long[] named = new long[keys.length <= dense ? keys.length : dense + (keys.length - dense) / stride];
        Arrays.setAll(named, i -> keys[i < dense ? i : dense + (i - dense + 1) * stride - 1]);
        return named;
    }

    /** One id for each block again. */
    public long[] expand(int[] named) {
        long[] ids = new long[named.length <= dense ? named.length : dense + (named.length - dense) * stride];
        Arrays.setAll(ids, block -> named[block < dense ? block : dense + (block - dense) / stride]);
        return ids;
    }
}
