package io.warmpath.engine.vllm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.engine.KvTransfer;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonReader;
import io.warmpath.prompt.json.JsonSplicer;
import io.warmpath.prompt.json.Layout;
import io.warmpath.prompt.render.RequestFormat;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** vLLM's {@code kv_transfer_params}, for connectors such as NIXL whose decode worker pulls what a prefill worker has kept. */
final class VllmKvTransfer implements KvTransfer {
    private static final String PARAMS = "kv_transfer_params";
    private static final String KEEP_FOR_DECODE =
            "\"do_remote_decode\":true,\"do_remote_prefill\":false,\"remote_engine_id\":null,"
                    + "\"remote_block_ids\":null,\"remote_host\":null,\"remote_port\":null";
    private static final String TOKEN_API = "/inference/v1/generate";
    private static final String SAMPLING = "sampling_params";

    private static final Map<String, List<String>> OUTPUT_LIMITS_BY_PATH = Map.of(
            RequestFormat.CHAT.path(),
            List.of("max_tokens", "max_completion_tokens"),
            RequestFormat.COMPLETIONS.path(),
            List.of("max_tokens"),
            RequestFormat.MESSAGES.path(),
            List.of("max_tokens"),
            RequestFormat.RESPONSES.path(),
            List.of("max_output_tokens"),
            TOKEN_API,
            List.of("max_tokens"));

    @Override
    public List<String> fields() {
        return List.of(PARAMS, "ec_transfer_params");
    }

    @Override
    public boolean legsRunTogether() {
        return false;
    }

    @Override
    public boolean splitsApi(String path) {
        return OUTPUT_LIMITS_BY_PATH.containsKey(path);
    }

    /** One set of blocks is handed over, and once. A stored history, and the prompt's log probabilities, are not in it. */
    @Override
    public boolean splits(JsonObject body) {
        boolean isBatch = body.get("prompt") instanceof List<?> prompts
                && prompts.size() > 1
                && !(prompts.get(0) instanceof Long);
        return !isBatch
                && isOneSequence(body)
                && isOneSequence(body.object(SAMPLING))
                && !body.has("previous_response_id")
                && !body.flag("background", false)
                && !body.flag("echo", false);
    }

    private static boolean isOneSequence(JsonObject sampling) {
        return !(sampling.get("n") instanceof Long count && count > 1)
                && !sampling.flag("use_beam_search", false)
                && !sampling.has("prompt_logprobs");
    }

    @Override
    public Legs legs(String path, JsonSplicer body, Peer prefiller) {
        Map<String, @Nullable String> limits = new LinkedHashMap<>();
        OUTPUT_LIMITS_BY_PATH.getOrDefault(path, List.of()).forEach(field -> limits.put(field, "1"));
        limits.put("min_tokens", null);

        Map<String, @Nullable String> prefill = new LinkedHashMap<>();
        if (path.equals(TOKEN_API)) {
            prefill.put(SAMPLING, changed(Objects.requireNonNullElse(body.json(SAMPLING), "{}"), limits));
        } else {
            prefill.putAll(limits);
        }
        prefill.put("stream", "false");
        prefill.put("stream_options", null);
        if (path.equals(RequestFormat.RESPONSES.path())) {
            prefill.put("store", "false");
        }
        prefill.put(PARAMS, "{" + KEEP_FOR_DECODE + "}");
        return new Legs(prefill, new LinkedHashMap<>());
    }

    private static String changed(String object, Map<String, @Nullable String> changes) {
        try {
            return UTF_8.decode(
                            JsonReader.layOut(UTF_8.encode(object)).splicer().with(changes))
                    .toString();
        } catch (JsonException notAnObject) {
            return object; // the worker will say so
        }
    }

    @Override
    public @Nullable Map<String, String> handover(ByteBuffer prefillAnswer) {
        try {
            Layout answer = JsonReader.layOut(prefillAnswer);
            return answer.values().get(PARAMS) instanceof JsonObject
                    ? Map.of(PARAMS, Objects.requireNonNull(answer.splicer().json(PARAMS)))
                    : null;
        } catch (JsonException notAnObject) {
            return null;
        }
    }

    @Override
    public Map<String, String> pull(Peer source, int port, boolean inPrefillLeg) {
        String named = "\"remote_kv_source\":{\"kv_request_id\":\"" + UUID.randomUUID() + "\",\"remote_host\":\""
                + source.host() + "\",\"remote_port\":" + (port + source.rank().orElse(0)) + "}";
        return Map.of(PARAMS, "{" + (inPrefillLeg ? KEEP_FOR_DECODE + "," : "") + named + "}");
    }
}
