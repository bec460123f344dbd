package io.warmpath.prompt.render;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.util.Collections;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A model's chat templates, among which each engine chooses in its own way. Thread-safe. */
public final class ChatTemplates {
    private static final int MAX_CACHED_SOURCE_CHARS = 1 << 20;
    private static final int ENTRY_OVERHEAD_CHARS = 4096;

    /** What the engine's {@code --chat-template} names. */
    public final @Nullable ChatTemplate override;

    /** The template of a multimodal model's processor. */
    public final @Nullable ChatTemplate processors;

    /** The tokenizer's templates, in their order. A lone template is called {@code default}. */
    public final Map<String, ChatTemplate> named;

    private final LoadingCache<String, ChatTemplate> bySource = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_CACHED_SOURCE_CHARS)
            .weigher((String source, ChatTemplate template) -> source.length() + ENTRY_OVERHEAD_CHARS)
            .build(ChatTemplate::new);

    public ChatTemplates(
            @Nullable ChatTemplate override, @Nullable ChatTemplate processors, Map<String, ChatTemplate> named) {
        this.override = override;
        this.processors = processors;
        this.named = Collections.unmodifiableMap(named);
    }

    public boolean isEmpty() {
        return override == null && processors == null && named.isEmpty();
    }

    /** Compiles a template that is not the model's own, such as one that a request brings along. */
    public ChatTemplate compile(String source) {
        return bySource.get(source);
    }

    public static ChatTemplate required(@Nullable ChatTemplate template) {
        if (template == null) {
            throw new RejectedRequestException("the model has no chat template", true);
        }
        return template;
    }
}
