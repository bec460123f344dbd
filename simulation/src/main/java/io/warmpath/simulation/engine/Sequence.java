package io.warmpath.simulation.engine;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request's passage through an {@link EngineModel}, under the same threading rule. Submit it once. */
public final class Sequence {
    /** The prompt, then the whole output. */
    final Tokens tokens;

    final int length;
    final int promptTokens;
    final @Nullable String salt;
    final Consumer<Sequence> onToken;

    /** It holds the first {@link #heldBlocks}, of which the first {@link #storedBlocks} are in the prefix cache. */
    int[] blocks = {};

    /** The hash of each full block that will be computed. */
    long[] hashes = {};

    int heldBlocks;
    int storedBlocks;
    int cachedTokens;

    /** Those that its latest admission found in CPU memory, and the engine's time when they will have arrived. */
    int loadedTokens;

    long loadedAtNanos;
    /** Null unless a prefill worker has computed its prompt. */
    EngineSpec.@Nullable Link handover;

    int computedTokens;
    int producedTokens;

    /**
     * @param output the tokens that it will generate, at least one. They enter the cache as a prompt's do
     * @param onToken called after each generated token. It must not call the engine
     */
    public Sequence(int[] prompt, int[] output, @Nullable String salt, Consumer<Sequence> onToken) {
        this(Tokens.of(prompt, output), prompt.length, output.length, salt, onToken);
    }

    /** For tokens that are made when needed: the prompt's, then the output's. */
    public Sequence(
            Tokens tokens, int promptTokens, int outputTokens, @Nullable String salt, Consumer<Sequence> onToken) {
        if (promptTokens < 1 || outputTokens < 1) {
            throw new IllegalArgumentException("a sequence needs at least one prompt token and one output token");
        }
        this.tokens = tokens;
        this.length = promptTokens + outputTokens;
        this.promptTokens = promptTokens;
        this.salt = salt;
        this.onToken = onToken;
    }

    /** Call before it is submitted. What its engine lacks of the prompt then comes over this link. */
    public Sequence handedOver(EngineSpec.Link link) {
        handover = link;
        return this;
    }

    /** Prompt tokens found in the cache, on the GPU or offloaded. Settled by the time of the first token. */
    public int cachedTokens() {
        return cachedTokens;
    }

    public int producedTokens() {
        return producedTokens;
    }

    public boolean finished() {
        return promptTokens + producedTokens == length;
    }

    /** The prompt and the output so far. */
    int knownTokens() {
        return promptTokens + producedTokens;
    }

    /** Tokens to compute before the next one can be generated. */
    int pendingTokens() {
        return knownTokens() - computedTokens;
    }

    /** The last output token is never fed back, so it takes no KV space. */
    int kvTokens() {
        return length - 1;
    }
}
