package io.warmpath.engine.sglang;

import io.warmpath.engine.CacheFeature;
import io.warmpath.engine.Disaggregation;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The rules of SGLang 1.0.
 *
 * @param parsesReasoning whether it was started with {@code --reasoning-parser}
 */
public record SglangAdapter(boolean parsesReasoning) implements EngineAdapter {
    private static final KvTransfer KV_TRANSFER = new SglangKvTransfer();
    private static final Pattern BUILT_IN_CODE = Pattern.compile("DeepseekV4|KimiK3|Inkling|Ergo|Ernie5_5");

    @Override
    public String name() {
        return "SGLang";
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.ACCEPTS_UNLISTED_MODELS
                || trait == Trait.SERVES_GENERATE
                || trait == Trait.EXPOSES_ITS_CACHE;
    }

    @Override
    public PromptRenderer renderer(ModelDescription model, Map<String, Object> defaultKwargs) {
        return new SglangRenderer(model, defaultKwargs, parsesReasoning);
    }

    @Override
    public boolean buildsPromptsInCode(ModelFiles model) {
        return model.description().tekkenVersion() > 0
                || BUILT_IN_CODE.matcher(model.architectures()).find()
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
    public boolean announcesSalt(ParsedRequest request) {
        return request.firstText("extra_key") == null;
    }

    @Override
    public boolean readsCache(ParsedRequest request) {
        JsonObject body = request.body();
        return !request.echoesLogprobs()
                && !(body.flag("return_logprob", false) && Long.valueOf(0).equals(body.get("logprob_start_len")));
    }

    @Override
    public boolean tokenizesAsItServes(ParsedRequest request) {
        return true;
    }

    /** Its {@code /health} generates a token, and takes a second or more. */
    @Override
    public String healthPath() {
        return "/ready";
    }

    @Override
    public List<String> infoPaths() {
        return List.of("/server_info");
    }

    @Override
    public ServerInfo describe(List<JsonObject> pages) {
        JsonObject info = pages.get(0);
        JsonObject events = info.object("kv_events");
        int ranks = Math.min(ServerInfo.MAX_RANKS, number(info, "dp_size"));
        int port = number(events, "endpoint_port_base");
        int replayPort = number(events, "replay_endpoint_port_base");
        String host = events.string("endpoint_host", "*");
        Map<Integer, ServerInfo.Publisher> publishers = new HashMap<>();
        // The ranks of other nodes publish on hosts that this page does not name.
        for (int rank = 0; port > 0 && rank < Math.max(1, ranks / Math.max(1, number(info, "nnodes"))); rank++) {
            publishers.put(
                    rank,
                    new ServerInfo.Publisher(
                            host.matches("\\*|0\\.0\\.0\\.0|\\[?::]?") ? null : host,
                            port + rank,
                            replayPort == 0 ? 0 : replayPort + rank));
        }
        return new ServerInfo(
                info.string("version", ""),
                info.string("tokenizer_path"),
                ranks,
                info.containsKey("reasoning_parser") && info.get("reasoning_parser") == null,
                Map.copyOf(publishers),
                disaggregation(info, ranks));
    }

    private static Disaggregation disaggregation(JsonObject info, int ranks) {
        Disaggregation.Mode mode = switch (info.string("disaggregation_mode", "")) {
            case "null" -> Disaggregation.Mode.PREFILL_AND_DECODE;
            case "prefill" -> Disaggregation.Mode.PREFILL_ONLY;
            case "decode" -> Disaggregation.Mode.DECODE_ONLY;
            default -> Disaggregation.Mode.UNKNOWN;
        };
        boolean caches =
                mode != Disaggregation.Mode.DECODE_ONLY || info.flag("disaggregation_decode_enable_radix_cache", false);
        return new Disaggregation(mode, number(info, "disaggregation_bootstrap_port"), Math.max(1, ranks), caches);
    }

    @Override
    public EngineAdapter configuredAs(ServerInfo info) {
        return new SglangAdapter(!info.lacksReasoningParser());
    }

    private static int number(JsonObject object, String key) {
        return object.get(key) instanceof Long number && number > 0 && number <= 65_535 ? number.intValue() : 0;
    }

    @Override
    public List<String> namesOf(EngineMetric metric) {
        return switch (metric) {
            case PROMPT_TOKENS -> List.of("sglang:prompt_tokens_total");
            case CACHED_TOKENS -> List.of("sglang:cached_tokens_total");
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
            case LOADED_TOKENS, SERVER_BLOCKS_LABEL, LORA_INFO, SLEEP_STATE, CACHE_TOKENS_LABEL -> List.of();
        };
    }

    @Override
    public Map<String, CacheFeature> featureSeries() {
        return Map.of(
                "sglang:hicache_host_total_tokens", CacheFeature.OFFLOADS,
                "sglang:max_total_num_tokens_swa", CacheFeature.HIDES_WINDOWS,
                "sglang:mamba_available_tokens", CacheFeature.HIDES_MAMBA,
                "sglang:mamba_evictable_tokens", CacheFeature.HIDES_MAMBA,
                "sglang:mamba_used_tokens", CacheFeature.HIDES_MAMBA);
    }

    @Override
    public List<OldVersions> oldVersions() {
        return List.of(
                new OldVersions(
                        "0.5.23",
                        "it may reorder the keys of tools, which changes the prompts of templates that print them as JSON. If the self-check differs, upgrade or set 'tokenizer: worker'."));
    }

    @Override
    public KvTransfer kvTransfer() {
        return KV_TRANSFER;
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
