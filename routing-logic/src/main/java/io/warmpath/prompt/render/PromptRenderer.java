package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.Map;

/** Builds one model's prompts as one engine does. Thread-safe. Throws {@link RejectedRequestException}. */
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
