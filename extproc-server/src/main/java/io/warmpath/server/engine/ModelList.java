package io.warmpath.server.engine;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.ServerInfo;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.WorkerProfile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a worker's {@code /v1/models} says.
 *
 * @param names those of its base model
 * @param root what the engine loaded the base model from: a hub name, or often a folder inside its pod
 * @param cards its whole entry for each name
 */
record ModelList(
        EngineAdapter engine,
        List<String> names,
        Set<String> adapters,
        @Nullable String root,
        Map<String, JsonNode> cards) {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern HUB_CACHE_FOLDER =
            Pattern.compile("/models--([\\w.-]+?)--([\\w.-]+)/snapshots/([0-9a-f]{40})?");

    static ModelList of(EngineClient.Answer answer) throws IOException {
        if (answer.needsKey()) {
            throw new IOException("it wants its --api-key; put that in " + EngineClient.API_KEY_VARIABLE);
        }
        EngineAdapter engine = Engines.OTHER;
        List<String> names = new ArrayList<>();
        Set<String> adapters = new HashSet<>();
        Map<String, JsonNode> cards = new HashMap<>();
        String root = null;
        for (JsonNode model : JSON.readTree(answer.okBody()).path("data")) {
            String id = model.path("id").textValue();
            if (id == null) {
                continue;
            }
            cards.put(id, model);
            if (model.path("parent").isTextual()) {
                adapters.add(id);
            } else if (!names.contains(id)) {
                names.add(id);
                root = root != null ? root : model.path("root").textValue();
            }
            engine = Engines.named(model.path("owned_by").asText()).orElse(engine);
        }
        if (names.isEmpty()) {
            throw new IOException("it lists no model");
        }
        return new ModelList(engine, List.copyOf(names), Set.copyOf(adapters), root, cards);
    }

    /** A proxy may hide an engine's name in the list, and pass on its metrics. */
    ModelList identifiedBy(EngineMetrics metrics) {
        return engine.equals(Engines.OTHER) ? new ModelList(metrics.engine(), names, adapters, root, cards) : this;
    }

    /** The longest prompt and output that the base model accepts. */
    int contextTokens() {
        int length = Objects.requireNonNull(cards.get(names.get(0)))
                .path("max_model_len")
                .asInt();
        return length > 0 ? length : WorkerProfile.ANY_CONTEXT;
    }

    /** Where the base model's tokenizer may be found, likeliest first. */
    List<String> tokenizerNames(ServerInfo info) {
        Set<String> candidates = new LinkedHashSet<>();
        String loadedFrom = Objects.requireNonNullElse(info.tokenizer(), root != null ? root : names.get(0));
        candidates.add(loadedFrom);
        Matcher cached = HUB_CACHE_FOLDER.matcher(loadedFrom);
        if (cached.find()) {
            candidates.add(
                    cached.group(1) + "/" + cached.group(2) + (cached.group(3) == null ? "" : "@" + cached.group(3)));
        }
        names.stream().filter(name -> name.contains("/")).forEach(candidates::add);
        return List.copyOf(candidates);
    }
}
