package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.Map;

/** One engine's reading of each API, for one model. Thread-safe. Throws {@link RejectedRequestException}. */
public interface PromptRenderer {
    /** An engine, as far as making prompts is concerned. */
    interface Factory {
        /** For one model. {@code defaultKwargs} is the engine's {@code --default-chat-template-kwargs}. */
        PromptRenderer renderer(
                ChatTemplates templates, Map<String, String> specialTokens, Map<String, Object> defaultKwargs);
    }

    PromptPlan chat(JsonObject body);

    PromptPlan completions(JsonObject body);

    PromptPlan embeddings(JsonObject body);

    PromptPlan responses(JsonObject body);

    PromptPlan messages(JsonObject body);

    PromptPlan generate(JsonObject body);
}
