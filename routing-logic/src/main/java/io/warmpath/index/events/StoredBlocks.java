package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import org.jspecify.annotations.Nullable;

/**
 * A {@code BlockStored} event for consecutive blocks. The index may keep the arrays, so they must not change.
 *
 * @param engineHashes the engine's hash of each block, which we only compare
 * @param parent the engine hash of the block before the first, or null at the start of a prompt
 * @param tokens the blocks' tokens end to end; offloading engines may send none
 * @param group the attention group, or {@link #NO_GROUP}
 * @param extras for each block, a digest of what else its content depends on, such as an image, or 0
 */
@SuppressWarnings("ArrayRecordComponent") // Passed along and never compared.
public record StoredBlocks(
        long[] engineHashes,
        @Nullable Long parent,
        int[] tokens,
        int blockSize,
        Tier tier,
        int group,
        @Nullable String adapter,
        @Nullable String salt,
        long @Nullable [] extras) {
    public static final int NO_GROUP = -1;

    /** Plain text blocks of a base model that has one attention group. */
    public static StoredBlocks onGpu(long[] engineHashes, @Nullable Long parent, int[] tokens, int blockSize) {
        return new StoredBlocks(engineHashes, parent, tokens, blockSize, Tier.GPU, 0, null, null, null);
    }

    /** False where an engine left out tokens, or the hashes of blocks that it skipped. */
    boolean isSliceable() {
        return tokens.length > 0 && tokens.length == (long) engineHashes.length * blockSize;
    }

    long[] contents(BlockHasher keys) {
        long[] contents = new long[engineHashes.length];
        for (int i = 0; i < contents.length; i++) {
            contents[i] = keys.content(tokens, i * blockSize, blockSize) ^ (extras == null ? 0 : extras[i]);
        }
        return contents;
    }

    /** The key of the last block of our size within the engine's block at this position. */
    long keyOf(int position, long parentKey, int ourBlockSize, BlockHasher keys) {
        long key = parentKey;
        for (int at = position * blockSize; at < (position + 1) * blockSize; at += ourBlockSize) {
            key = BlockHasher.child(
                    key, keys.content(tokens, at, ourBlockSize) ^ (extras == null ? 0 : extras[position]));
        }
        return key;
    }
}
