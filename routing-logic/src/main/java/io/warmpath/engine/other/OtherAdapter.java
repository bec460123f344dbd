package io.warmpath.engine.other;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.EngineMetric;
import io.warmpath.engine.ServerInfo;
import io.warmpath.prompt.ModelFiles;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.ModelDescription;
import io.warmpath.prompt.render.PromptRenderer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Any other server of the OpenAI API, such as llama.cpp's. We assume only that it caches prefixes.
 *
 * @param templates renders prompts if the user names a tokenizer for it
 */
public record OtherAdapter(PromptRenderer.Factory templates) implements EngineAdapter {
    @Override
    public String name() {
        return "an unknown engine";
    }

    /** Some ignore a request's model, so only the server can say that it lacks one. */
    @Override
    public boolean has(Trait trait) {
        return trait == Trait.ACCEPTS_UNLISTED_MODELS;
    }

    @Override
    public PromptRenderer renderer(ModelDescription model, Map<String, Object> defaultKwargs) {
        return templates.renderer(model, defaultKwargs);
    }

    @Override
    public boolean buildsPromptsInCode(ModelFiles model) {
        return false;
    }

    @Override
    public @Nullable String cacheSalt(ParsedRequest request) {
        return request.firstText("cache_salt");
    }

    @Override
    public boolean readsCache(ParsedRequest request) {
        return request.body().flag("cache_prompt", true);
    }

    @Override
    public boolean tokenizesAsItServes(ParsedRequest request) {
        return true;
    }

    @Override
    public String healthPath() {
        return "/health";
    }

    @Override
    public List<String> infoPaths() {
        return List.of();
    }

    @Override
    public ServerInfo describe(List<JsonObject> pages) {
        return ServerInfo.NONE;
    }

    @Override
    public List<String> namesOf(EngineMetric metric) {
        return switch (metric) {
            case RUNNING_REQUESTS -> List.of("llamacpp:requests_processing");
            case WAITING_REQUESTS -> List.of("llamacpp:requests_deferred");
            default -> List.of();
        };
    }

    @Override
    public String metricsAdvice() {
        return "Only requests that Warmpath places count as load. llama-server reports the rest with --metrics.";
    }

    @Override
    public String kvEventsFlag(int port) {
        return "a publisher of vLLM's KV events on port " + port;
    }
}
