package io.warmpath.prompt.render;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an engine tokenizes for a request, and how.
 *
 * @param sequences at least one; more in a batch
 * @param whole false when the engine puts tokens in front that the request does not show
 * @param separator a token that stands between pieces which the engine tokenizes apart, and is left out of the result
 * @param saltsWithMedia whether the engine caches a prompt with media apart from all that have other media, or none
 */
public record PromptPlan(
        List<Sequence> sequences,
        boolean addSpecialTokens,
        @Nullable Truncation truncation,
        boolean whole,
        @Nullable String separator,
        boolean saltsWithMedia) {
    public PromptPlan(
            List<Sequence> sequences, boolean addSpecialTokens, @Nullable Truncation truncation, boolean whole) {
        this(sequences, addSpecialTokens, truncation, whole, null, false);
    }

    public static PromptPlan of(Sequence sequence) {
        return new PromptPlan(List.of(sequence), false, null, true);
    }

    public PromptPlan wholeOnlyIf(boolean condition) {
        return new PromptPlan(sequences, addSpecialTokens, truncation, whole && condition, separator, saltsWithMedia);
    }

    public PromptPlan separatedBy(@Nullable String token) {
        return new PromptPlan(sequences, addSpecialTokens, truncation, whole, token, saltsWithMedia);
    }

    public PromptPlan saltingWithMediaIf(boolean condition) {
        return new PromptPlan(sequences, addSpecialTokens, truncation, whole, separator, condition);
    }

    /**
     * A limit on each sequence's length.
     *
     * @param maxTokens negative for the model's context length, which only the worker knows
     * @param sparesSpecialTokens whether the tokens that the tokenizer adds at either end survive the cut
     */
    public record Truncation(int maxTokens, boolean keepsTail, boolean sparesSpecialTokens) {}
}
