package io.warmpath.prompt.render;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an engine tokenizes for a request, and how.
 *
 * @param sequences at least one; more in a batch
 * @param whole false when the engine puts tokens in front that the request does not show
 * @param separator a token that stands between pieces which the engine tokenizes apart, and is left out of the result
 */
public record PromptPlan(
        List<Sequence> sequences,
        boolean addSpecialTokens,
        @Nullable Truncation truncation,
        boolean whole,
        @Nullable String separator) {
    public PromptPlan(
            List<Sequence> sequences, boolean addSpecialTokens, @Nullable Truncation truncation, boolean whole) {
        this(sequences, addSpecialTokens, truncation, whole, null);
    }

    public static PromptPlan of(Sequence sequence) {
        return new PromptPlan(List.of(sequence), false, null, true);
    }

    public PromptPlan wholeOnlyIf(boolean condition) {
        return new PromptPlan(sequences, addSpecialTokens, truncation, whole && condition, separator);
    }

    public PromptPlan separatedBy(@Nullable String token) {
        return new PromptPlan(sequences, addSpecialTokens, truncation, whole, token);
    }

    /**
     * A limit on each sequence's length.
     *
     * @param maxTokens negative for the model's context length, which only the worker knows
     * @param sparesSpecialTokens whether the tokens that the tokenizer adds at either end survive the cut
     */
    public record Truncation(int maxTokens, boolean keepsTail, boolean sparesSpecialTokens) {}
}
