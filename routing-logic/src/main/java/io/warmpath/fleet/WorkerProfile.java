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
 */
public record WorkerProfile(
        EngineAdapter engine,
        List<String> models,
        Set<String> adapters,
        TokenSource tokens,
        int blockSize,
        long capacityTokens,
        boolean eventsConnected) {

    public static final WorkerProfile UNKNOWN =
            new WorkerProfile(Engines.DEFAULT, List.of(), Set.of(), new TokenSource.Missing(), 0, 0, false);
}
