package io.warmpath.hashing;

import io.warmpath.api.Reason;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All that placing a request needs of its prompt, as one group of workers sees it. It holds no text.
 *
 * @param keys the hash of each full block
 * @param verifiableBlocks how many leading blocks KV events could confirm; the rest stand for media or text
 * @param tokensPerKey the block size, or its estimate for blocks of text
 * @param reusableBlocks the most blocks that can hit, since the last token is always computed
 * @param textBytes the length of the text that was hashed, or 0 if tokens were hashed
 * @param degradedReason why the blocks cover less than the prompt, if they do
 * @param lastTokens those after the last full block, if they are known
 */
@SuppressWarnings("ArrayRecordComponent") // never compared, and too hot to copy
public record PromptBlocks(
        long[] keys,
        int verifiableBlocks,
        double tokensPerKey,
        int reusableBlocks,
        int promptTokens,
        int textBytes,
        @Nullable Reason degradedReason,
        int[] lastTokens) {
    private static final int[] NO_TOKENS = {};

    public PromptBlocks(
            long[] keys,
            int verifiableBlocks,
            double tokensPerKey,
            int reusableBlocks,
            int promptTokens,
            int textBytes,
            @Nullable Reason degradedReason) {
        this(keys, verifiableBlocks, tokensPerKey, reusableBlocks, promptTokens, textBytes, degradedReason, NO_TOKENS);
    }

    /** For a prompt that was not hashed. Its size is guessed, so that it still counts as load. */
    static PromptBlocks unhashed(Reason why, int bodyBytes) {
        return new PromptBlocks(
                new long[0], 0, 1, 0, (int) (bodyBytes / BytesPerTokenEstimator.INITIAL_BYTES_PER_TOKEN), 0, why);
    }

    /** The same prompt as load alone. */
    public PromptBlocks withoutKeys() {
        return new PromptBlocks(
                new long[0], 0, 1, 0, promptTokens, 0, Objects.requireNonNullElse(degradedReason, Reason.LOAD));
    }

    /** Whether {@link #promptTokens} counts one sequence's tokens, and is not an estimate or a batch's total. */
    public boolean isExact() {
        return degradedReason == null && textBytes == 0 && promptTokens < (verifiableBlocks + 1) * tokensPerKey;
    }

    /** The prompt's length, with room for the error of an estimate. */
    public long mostTokens() {
        return isExact() ? promptTokens : 2L * promptTokens;
    }

    public boolean isUnhashed() {
        return degradedReason != null && keys.length == 0;
    }

    public int cachedTokens(int matchedBlocks) {
        return (int) (Math.min(matchedBlocks, reusableBlocks) * tokensPerKey);
    }
}
