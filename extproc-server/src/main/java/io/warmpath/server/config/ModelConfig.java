package io.warmpath.server.config;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one model's prompts become tokens. What is unset is learned from the worker.
 *
 * @param tokenizer a folder, a hub name, or {@link #BY_WORKER}
 * @param templateKwargs the engine's {@code --default-chat-template-kwargs}
 */
public record ModelConfig(
        @Nullable String tokenizer, @Nullable Path template, Map<String, Object> templateKwargs) {
    /** The tokenizer of a model whose workers are asked for each request's tokens. */
    public static final String BY_WORKER = "worker";

    public static final ModelConfig UNSET = new ModelConfig(null, null, Map.of());

    /** This, with its gaps filled from the other. */
    ModelConfig over(ModelConfig other) {
        return new ModelConfig(
                tokenizer != null ? tokenizer : other.tokenizer,
                template != null ? template : other.template,
                templateKwargs.isEmpty() ? other.templateKwargs : templateKwargs);
    }

    public boolean isByWorker() {
        return BY_WORKER.equalsIgnoreCase(tokenizer);
    }
}
