package io.warmpath.engine;

import io.warmpath.prompt.ModelFiles;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.PromptRenderer;
import io.warmpath.prompt.render.RequestFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that differs between inference engines. Code outside an engine's own package asks the adapter, and never tests
 * which engine it has. Implementations have no state.
 */
public interface EngineAdapter extends PromptRenderer.Factory {
    /** What only some engines do. */
    enum Trait {
        /** It takes {@code base:adapter} for a LoRA adapter, and any other model name for its own model. */
        ACCEPTS_UNLISTED_MODELS,

        SERVES_GENERATE,
        /** A request names a rank by its position among this server's, while metrics and ports use its global number. */
        COUNTS_RANKS_PER_SERVER,
        /** We know how it makes tokens, and it can publish KV events. Without this, prompts are compared as text. */
        EXPOSES_ITS_CACHE
    }

    /** The name as its makers write it. Flags, and {@code owned_by} in {@code /v1/models}, match it in any letter case. */
    String name();

    boolean has(Trait trait);

    /** Whether it builds this model's chat prompts in code that its renderer here lacks, so that a worker must be asked. */
    boolean buildsPromptsInCode(ModelFiles model);

    /** What keeps the request's blocks apart from the same tokens of other requests, if anything. */
    @Nullable
    String cacheSalt(ParsedRequest request);

    /** False if its KV events leave out part of that salt, and so cannot confirm the request's blocks. */
    default boolean announcesSalt(ParsedRequest request) {
        return true;
    }

    /** False when it will compute the whole prompt, as it must to report the prompt's log probabilities. */
    boolean readsCache(ParsedRequest request);

    /** Whether {@code /tokenize} would give the tokens that it serves this request with. */
    boolean tokenizesAsItServes(ParsedRequest request);

    /** A page that tells its health without generating. If it is absent, {@code /health} is used. */
    String healthPath();

    /** The pages that describe its setup. */
    List<String> infoPaths();

    /** Takes those pages, in order. One that could not be read is empty. */
    ServerInfo describe(List<JsonObject> pages);

    /** Its rules for a server with this setup. */
    default EngineAdapter configuredAs(ServerInfo info) {
        return this;
    }

    /** Its names for a Prometheus series or label; empty if it does not report that figure. */
    List<String> namesOf(EngineMetric metric);

    /** The Prometheus series that show a feature of its cache, when they are above 0. One for speculation need only exist. */
    default Map<String, CacheFeature> featureSeries() {
        return Map.of();
    }

    default List<OldVersions> oldVersions() {
        return List.of();
    }

    /** False if it chooses a data-parallel rank itself on this API, whichever the request names. */
    default boolean followsRequestedRank(RequestFormat format) {
        return true;
    }

    /** Null if we know no way to move its KV state. A sidecar still may. */
    default @Nullable KvTransfer kvTransfer() {
        return null;
    }

    /** The sentence that tells an operator how to turn its metrics on. */
    String metricsAdvice();

    /** The flag that makes it publish KV events on a port. */
    String kvEventsFlag(int port);
}
