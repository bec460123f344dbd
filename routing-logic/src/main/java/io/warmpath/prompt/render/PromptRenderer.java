package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.Map;

/** Builds one model's prompts as one engine does. Thread-safe. */
public interface PromptRenderer {
    /** An engine, as far as making prompts is concerned. */
    interface Factory {
        /** For one model. {@code defaultKwargs} is the engine's {@code --default-chat-template-kwargs}. */
        PromptRenderer renderer(ModelDescription model, Map<String, Object> defaultKwargs);
    }

    /** Throws {@link RejectedRequestException} if the engine would make no prompt of the body. */
    PromptPlan plan(RequestFormat format, JsonObject body);
}
