package io.warmpath.prompt.dialect;

import io.warmpath.prompt.json.JsonObject;

/** One engine's reading of each API, for one model. Thread-safe. Throws {@link RejectedRequestException}. */
public interface Dialect {
    PromptPlan chat(JsonObject body);

    PromptPlan completions(JsonObject body);

    PromptPlan embeddings(JsonObject body);

    PromptPlan responses(JsonObject body);

    PromptPlan messages(JsonObject body);

    PromptPlan generate(JsonObject body);
}
