package io.warmpath.router;

import io.warmpath.api.Reason;
import io.warmpath.index.BlockHasher;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All that placing a request needs of its prompt, as one group sees it. It holds no text and no tokens.
 *
 * @param keys one per full block
 * @param announcedKeys how many leading keys an engine's events could confirm; the rest stand for media or text
 * @param tokensPerKey the block size, or its estimate for blocks of text
 * @param reusableKeys the most keys that can hit, since the last token is always computed
 * @param textBytes the length of the text that the keys are made of, or 0 if they are made of tokens
 * @param shortfall why the keys cover less than the prompt, if they do
 */
@SuppressWarnings("ArrayRecordComponent") // never compared, and too hot to copy
public record PromptBlocks(
        long[] keys,
        int announcedKeys,
        double tokensPerKey,
        int reusableKeys,
        int promptTokens,
        int textBytes,
        @Nullable Reason shortfall) {

    /** For a prompt that could not be had. Its size is guessed, so that it still counts as load. */
    static PromptBlocks blank(Reason why, int bodyBytes) {
        return new PromptBlocks(new long[0], 0, 1, 0, (int) (bodyBytes / TextDensity.INITIAL_BYTES_PER_TOKEN), 0, why);
    }

    /** For tokens of the base model, under no salt. */
    static PromptBlocks ofPlainTokens(BlockHasher keys, int[] ids, int blockSize) {
        long[] blocks = keys.ofTokens(ids, ids.length, blockSize, null, null);
        return new PromptBlocks(
                blocks, blocks.length, blockSize, Math.max(0, ids.length - 1) / blockSize, ids.length, 0, null);
    }

    /** For workers that see the prompt as other blocks than these. */
    PromptBlocks withoutKeys() {
        return new PromptBlocks(
                new long[0], 0, 1, 0, promptTokens, 0, Objects.requireNonNullElse(shortfall, Reason.LOAD));
    }

    boolean isBlank() {
        return shortfall != null && keys.length == 0;
    }

    int cachedTokens(int matchedKeys) {
        return (int) (Math.min(matchedKeys, reusableKeys) * tokensPerKey);
    }
}
