package io.warmpath.fleet;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import java.util.List;
import java.util.Set;

/**
 * What a worker is, as opposed to how it is doing.
 *
 * @param models the names of its base model
 * @param adapters the names of its LoRA adapters
 * @param blockSize tokens per KV block, or 0 if it does not say
 * @param capacityTokens the size of its KV cache, or 0 if it does not say
 * @param eventsConnected whether its KV events can reach us now
 * @param contextTokens the longest prompt and output that it accepts
 * @param loadsAdapters whether it has LoRA enabled, and so may serve an adapter that it has not listed yet
 */
public record WorkerProfile(
        EngineAdapter engine,
        List<String> models,
        Set<String> adapters,
        TokenSource tokens,
        int blockSize,
        long capacityTokens,
        boolean eventsConnected,
        int contextTokens,
        boolean loadsAdapters) {
    public static final int ANY_CONTEXT = Integer.MAX_VALUE;
    public static final WorkerProfile UNKNOWN =
            new WorkerProfile(Engines.DEFAULT, List.of(), Set.of(), new TokenSource.Missing(), 0, 0, false);

    /** For a worker that accepts any length, and serves only what it lists. */
    public WorkerProfile(
            EngineAdapter engine,
            List<String> models,
            Set<String> adapters,
            TokenSource tokens,
            int blockSize,
            long capacityTokens,
            boolean eventsConnected) {
        this(engine, models, adapters, tokens, blockSize, capacityTokens, eventsConnected, ANY_CONTEXT, false);
    }
}
