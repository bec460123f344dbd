package io.warmpath.simulation.engine;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request's passage through an {@link EngineModel}, under the same threading rule. Submit it once. */
public final class Sequence {
    /** The prompt, then the whole output. */
    final int[] tokens;

    final int promptTokens;
    final @Nullable String salt;
    final Consumer<Sequence> onToken;

    /** The blocks it holds, in order. The first {@link #storedBlocks} of them are in the prefix cache. */
    final List<BlockPool.Block> blocks = new ArrayList<>();

    /** The hash of each full block that will be computed. */
    long[] hashes = {};

    int storedBlocks;
    int cachedTokens;
    int computedTokens;
    int producedTokens;

    /**
     * @param output the tokens that it will generate, at least one. They enter the cache as a prompt's do
     * @param onToken called after each generated token. It must not call the engine
     */
    public Sequence(int[] prompt, int[] output, @Nullable String salt, Consumer<Sequence> onToken) {
        if (prompt.length == 0 || output.length == 0) {
            throw new IllegalArgumentException("a sequence needs at least one prompt token and one output token");
        }
        this.tokens = Arrays.copyOf(prompt, prompt.length + output.length);
        System.arraycopy(output, 0, tokens, prompt.length, output.length);
        this.promptTokens = prompt.length;
        this.salt = salt;
        this.onToken = onToken;
    }

    /** Prompt tokens found in the cache. Settled by the time of the first token. */
    public int cachedTokens() {
        return cachedTokens;
    }

    public int producedTokens() {
        return producedTokens;
    }

    public boolean finished() {
        return promptTokens + producedTokens == tokens.length;
    }

    /** Tokens to compute before the next one can be generated. */
    int pendingTokens() {
        return promptTokens + producedTokens - computedTokens;
    }

    /** The last output token is never fed back, so it takes no KV space. */
    int kvTokens() {
        return tokens.length - 1;
    }
}
