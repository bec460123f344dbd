package io.warmpath.simulation.replay;

import io.warmpath.simulation.engine.EngineModel;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Sequence;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.simulation.engine.Tokens;
import java.util.List;

/** One cache as large as the whole fleet's, which sees every prompt. The gap to its hits is what placement loses. */
final class PooledCache {
    private final EngineModel engine;

    PooledCache(List<WorkerSpec> workers) {
        int blockSize = workers.get(0).engine().blockSize();
        long tokens = workers.stream()
                .mapToLong(worker -> worker.engine().contextTokens())
                .sum();
        int blocks = Math.toIntExact((tokens + blockSize - 1) / blockSize);
        this.engine = new EngineModel(new EngineSpec(blockSize, blocks, 1, Integer.MAX_VALUE, Timing.INSTANT), 0);
    }

    /** Stores the prompt, and returns how many of its tokens were there already. */
    int serve(Tokens tokens, int promptTokens) {
        Sequence sequence = new Sequence(tokens, promptTokens, 1, null, ignored -> {});
        engine.submit(sequence);
        engine.startPass();
        engine.finishPass();
        return sequence.cachedTokens();
    }
}
