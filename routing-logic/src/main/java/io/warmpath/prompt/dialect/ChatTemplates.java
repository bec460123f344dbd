package io.warmpath.prompt.dialect;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.warmpath.prompt.json.JsonObject;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A model's chat templates, and each engine's way to choose among them. Thread-safe. */
public final class ChatTemplates {
    private static final int MAX_CACHED_SOURCE_CHARS = 1 << 20;
    private static final int ENTRY_OVERHEAD_CHARS = 4096;

    private final @Nullable ChatTemplate override;
    private final @Nullable ChatTemplate processors;
    private final Map<String, ChatTemplate> named;
    private final @Nullable String overrideAsSglangReadsIt;
    private final LoadingCache<String, ChatTemplate> bySource = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_CACHED_SOURCE_CHARS)
            .weigher((String source, ChatTemplate template) -> source.length() + ENTRY_OVERHEAD_CHARS)
            .build(ChatTemplate::new);

    /**
     * @param override what the engine's {@code --chat-template} names
     * @param processors the template of a multimodal model's processor
     * @param named the tokenizer's, in their order; a lone one is called {@code default}
     */
    public ChatTemplates(
            @Nullable ChatTemplate override, @Nullable ChatTemplate processors, Map<String, ChatTemplate> named) {
        this.override = override;
        this.processors = processors;
        this.named = new LinkedHashMap<>(named);
        this.overrideAsSglangReadsIt = override == null
                ? null
                : override.source().replaceAll("\\A\\n+|(?<!\\n)\\n+\\z", "").replace("\\n", "\n");
    }

    public boolean isEmpty() {
        return override == null && processors == null && named.isEmpty();
    }

    ChatTemplate forVllm(JsonObject request, boolean hasTools) {
        String requested = request.string("chat_template", "");
        if (requested.isEmpty() && override != null) {
            return override;
        } else if (requested.isEmpty()) {
            requested = request.object("chat_template_kwargs").string("chat_template", "");
        }
        if (!requested.isEmpty()) {
            return named.containsKey(requested) ? named.get(requested) : bySource.get(requested);
        }
        ChatTemplate preferred = hasTools ? named.get("tool_use") : processors;
        return present(preferred != null ? preferred : named.getOrDefault("default", processors));
    }

    /** The template that SGLang settles on at start-up. */
    ChatTemplate forSglang() {
        if (overrideAsSglangReadsIt != null) {
            return bySource.get(overrideAsSglangReadsIt);
        }
        return present(
                processors != null || named.isEmpty()
                        ? processors
                        : named.values().iterator().next());
    }

    /** A template that a request brings along. */
    ChatTemplate compile(String source) {
        return bySource.get(source);
    }

    private static ChatTemplate present(@Nullable ChatTemplate template) {
        if (template == null) {
            throw new RejectedRequestException("the model has no chat template", true);
        }
        return template;
    }
}
