package io.warmpath.sessions;

import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.index.approximate.InFlightIndex;
import java.util.HashMap;
import java.util.Map;

/** The KV space that live conversations need on each worker, with a shared prefix counted once. Not thread-safe. */
final class Footprint {
    private final InFlightIndex blocks;
    private final Map<Integer, Double> tokensPerKeyBySlot = new HashMap<>();

    Footprint(int maxKeys) {
        blocks = new InFlightIndex(maxKeys);
    }

    InFlightIndex.Entry add(Worker worker, PromptBlocks prompt) {
        tokensPerKeyBySlot.put(worker.slot(), prompt.tokensPerKey());
        return blocks.add(worker.slot(), prompt.keys(), prompt.keys().length);
    }

    double tokensOn(Worker worker) {
        return blocks.keysHeldBy(worker.slot()) * tokensPerKeyBySlot.getOrDefault(worker.slot(), 0.0);
    }
}
