package io.warmpath.prompt.tokenizer;

import org.jspecify.annotations.Nullable;

/**
 * What a tekken.json says about Mistral's format for conversations.
 *
 * @param version 0 for a model without that file
 * @param statesEffort whether a prompt names its reasoning effort
 * @param defaultEffort the one that it names when the request has none
 */
public record TekkenFormat(
        int version, boolean statesEffort, @Nullable String defaultEffort) {
    static final TekkenFormat NONE = new TekkenFormat(0, false, null);
}
