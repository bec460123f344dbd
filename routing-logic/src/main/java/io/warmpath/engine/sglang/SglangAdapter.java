package io.warmpath.engine.sglang;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.EngineMetric;
import io.warmpath.prompt.ModelFiles;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.ChatTemplates;
import io.warmpath.prompt.render.PromptRenderer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The rules of SGLang 1.0. */
public final class SglangAdapter implements EngineAdapter {
    private static final Pattern BUILT_IN_CODE = Pattern.compile("DeepseekV4|KimiK3|Inkling|Ergo|Ernie5_5");

    @Override
    public String name() {
        return "SGLang";
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.ACCEPTS_UNLISTED_MODELS || trait == Trait.SERVES_GENERATE;
    }

    @Override
    public PromptRenderer renderer(
            ChatTemplates templates, Map<String, String> specialTokens, Map<String, Object> defaultKwargs) {
        return new SglangRenderer(templates, specialTokens, defaultKwargs);
    }

    @Override
    public boolean buildsPromptsInCode(ModelFiles model) {
        return BUILT_IN_CODE.matcher(model.architectures()).find()
                || (model.architectures().contains("DeepseekV3")
                        && model.templates().isEmpty());
    }

    @Override
    public @Nullable String cacheSalt(ParsedRequest request) {
        String salt = request.firstText("cache_salt");
        String extraKey = request.firstText("extra_key");
        return extraKey == null ? salt : Objects.toString(salt, "") + '\0' + extraKey;
    }

    @Override
    public boolean readsCache(ParsedRequest request) {
        JsonObject body = request.body();
        return !request.echoesLogprobs()
                && !(body.flag("return_logprob", false) && Long.valueOf(0).equals(body.get("logprob_start_len")));
    }

    @Override
    public List<String> namesOf(EngineMetric metric) {
        return switch (metric) {
            case RUNNING_REQUESTS -> List.of("sglang:num_running_reqs");
            case WAITING_REQUESTS -> List.of("sglang:num_queue_reqs");
            case KV_CACHE_USAGE -> List.of("sglang:token_usage");
            case BLOCK_SIZE -> List.of("sglang:page_size");
            case BLOCKS -> List.of("sglang:num_pages");
            case LORA_SLOTS -> List.of("sglang:lora_pool_slots_total");
            case CACHE_INFO -> List.of("sglang:cache_config_info");
            case BLOCK_SIZE_LABEL -> List.of("page_size");
            case BLOCKS_LABEL -> List.of("num_pages");
            case RANK_LABEL -> List.of("dp_rank");
            case LORA_INFO, SLEEP_STATE, CACHE_TOKENS_LABEL -> List.of();
        };
    }

    @Override
    public String metricsAdvice() {
        return "Add --enable-metrics.";
    }

    @Override
    public String kvEventsFlag(int port) {
        return "--kv-events-config '{\"publisher\":\"zmq\",\"endpoint\":\"tcp://*:" + port + "\"}'";
    }
}
