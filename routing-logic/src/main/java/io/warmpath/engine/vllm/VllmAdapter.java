package io.warmpath.engine.vllm;

import io.warmpath.engine.CacheFeature;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.EngineMetric;
import io.warmpath.engine.KvTransfer;
import io.warmpath.engine.OldVersions;
import io.warmpath.engine.ServerInfo;
import io.warmpath.prompt.ModelFiles;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.ModelDescription;
import io.warmpath.prompt.render.PromptRenderer;
import io.warmpath.prompt.render.RequestFormat;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The rules of vLLM 0.32. */
public final class VllmAdapter implements EngineAdapter {
    private static final KvTransfer KV_TRANSFER = new VllmKvTransfer();
    private static final Pattern BUILT_IN_CODE = Pattern.compile("DeepseekV4|KimiK3|Inkling|DeepseekV32|MoonshotKimia");
    private static final Pattern MISTRAL = Pattern.compile("(?i)mi(n?is|s|x)tral|pixtral|voxtral");

    private static final Pattern ENDPOINT = Pattern.compile("tcp://\\[?(.*?)]?:([1-9]\\d{0,4})");

    @Override
    public String name() {
        return "vLLM";
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.COUNTS_RANKS_PER_SERVER || trait == Trait.EXPOSES_ITS_CACHE;
    }

    @Override
    public PromptRenderer renderer(ModelDescription model, Map<String, Object> defaultKwargs) {
        return new VllmRenderer(model, defaultKwargs);
    }

    @Override
    public boolean buildsPromptsInCode(ModelFiles model) {
        if (BuiltInFormat.of(model.description()) != null) {
            return false;
        }
        // vLLM looks for Mistral's own weights and tokenizer. We fetch no weights, and params.json comes with them.
        boolean mistralFormat = model.hasParamsFile()
                && MISTRAL.matcher(model.config().string("model_type", "mistral"))
                        .find();
        return mistralFormat
                || model.description().tekkenVersion() > 0
                || "gpt_oss".equals(model.config().get("model_type"))
                || BUILT_IN_CODE.matcher(model.architectures()).find();
    }

    @Override
    public @Nullable String cacheSalt(ParsedRequest request) {
        return request.firstText("cache_salt");
    }

    @Override
    public boolean readsCache(ParsedRequest request) {
        JsonObject body = request.body();
        return !request.echoesLogprobs()
                && !body.has("prompt_logprobs")
                && !(body.flag("echo", false) && request.format() == RequestFormat.CHAT);
    }

    @Override
    public boolean tokenizesAsItServes(ParsedRequest request) {
        JsonObject body = request.body();
        return !body.has("reasoning_effort")
                && !body.has("documents")
                && (!body.has("tool_choice") || "auto".equals(body.get("tool_choice")));
    }

    @Override
    public String healthPath() {
        return "/health";
    }

    @Override
    public List<String> infoPaths() {
        return List.of("/version", "/kv_event_sources");
    }

    @Override
    public ServerInfo describe(List<JsonObject> pages) {
        JsonObject sources = pages.get(1);
        Map<Integer, ServerInfo.Publisher> publishers = new HashMap<>();
        for (String rank : sources.keySet()) {
            Matcher events = ENDPOINT.matcher(sources.object(rank).string("endpoint", ""));
            Matcher replay = ENDPOINT.matcher(sources.object(rank).string("replay_endpoint", ""));
            if (rank.matches("\\d{1,4}") && events.matches()) {
                String host = events.group(1);
                publishers.put(
                        Integer.parseInt(rank),
                        new ServerInfo.Publisher(
                                host.equals("*") || host.equals("::") ? null : host,
                                Integer.parseInt(events.group(2)),
                                replay.matches() ? Integer.parseInt(replay.group(2)) : 0));
            }
        }
        return new ServerInfo(pages.get(0).string("version", ""), null, 0, Map.copyOf(publishers));
    }

    @Override
    public List<String> namesOf(EngineMetric metric) {
        return switch (metric) {
            case PROMPT_TOKENS -> List.of("vllm:prefix_cache_queries_total");
            case CACHED_TOKENS -> List.of("vllm:prefix_cache_hits_total");
            case LOADED_TOKENS -> List.of("vllm:external_prefix_cache_hits_total");
            case RUNNING_REQUESTS -> List.of("vllm:num_requests_running");
            case WAITING_REQUESTS -> List.of("vllm:num_requests_waiting");
            case KV_CACHE_USAGE -> List.of("vllm:kv_cache_usage_perc", "vllm:gpu_cache_usage_perc");
            case LORA_INFO -> List.of("vllm:lora_requests_info");
            case CACHE_INFO -> List.of("vllm:cache_config_info");
            case SLEEP_STATE -> List.of("vllm:engine_sleep_state");
            case BLOCK_SIZE_LABEL -> List.of("block_size");
            case SERVER_BLOCKS_LABEL -> List.of("num_gpu_blocks");
            case CACHE_TOKENS_LABEL -> List.of("kv_cache_size_tokens");
            case RANK_LABEL -> List.of("engine");
            case BLOCK_SIZE, BLOCKS, BLOCKS_LABEL, LORA_SLOTS -> List.of();
        };
    }

    @Override
    public Map<String, CacheFeature> featureSeries() {
        return Map.of(
                "vllm:spec_decode_num_drafts_total",
                CacheFeature.SPECULATES,
                "vllm:external_prefix_cache_hits_total",
                CacheFeature.OFFLOADS);
    }

    @Override
    public List<OldVersions> oldVersions() {
        return List.of(
                new OldVersions(
                        "0.21.0",
                        "KV events do not describe window and Mamba layers. Up to 0.18 they also turn hybrid caching off, so that Mamba models fail to start. For such a model, upgrade or leave events off."));
    }

    @Override
    public boolean followsRequestedRank(RequestFormat format) {
        return format != RequestFormat.RESPONSES && format != RequestFormat.EMBEDDINGS;
    }

    @Override
    public KvTransfer kvTransfer() {
        return KV_TRANSFER;
    }

    @Override
    public String metricsAdvice() {
        return "Remove --disable-log-stats.";
    }

    @Override
    public String kvEventsFlag(int port) {
        return "--kv-events-config '{\"enable_kv_cache_events\":true,\"publisher\":\"zmq\",\"endpoint\":\"tcp://*:"
                + port + "\"}'";
    }
}
