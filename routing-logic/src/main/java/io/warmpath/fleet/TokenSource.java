package io.warmpath.fleet;

import io.warmpath.prompt.PromptEncoder;

/** Where a worker's prompts get their tokens. Workers with equal sources share the work. */
public sealed interface TokenSource {
    /** In this process. */
    record Local(PromptEncoder encoder) implements TokenSource {}

    /** From a worker that serves the model, for models whose prompts no template describes. */
    record Remote(String model) implements TokenSource {}

    /** From the router's caller. A request that brings a body instead is compared as text. */
    record Given() implements TokenSource {}

    /** Nowhere, so only text can be compared. */
    record Missing() implements TokenSource {}
}
