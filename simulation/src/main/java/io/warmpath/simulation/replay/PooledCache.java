package io.warmpath.simulation.replay;

import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Sequence;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.simulation.engine.UntimedCache;
import io.warmpath.simulation.trace.TraceRequest;
import java.util.List;

/** One cache as large as the whole fleet's, which sees every prompt. The gap to its hits is what placement loses. */
final class PooledCache {
    private final UntimedCache cache;

    PooledCache(List<WorkerSpec> workers) {
        int blockSize = workers.get(0).engine().blockSize();
        // An offload tier holds copies of what is on the GPU, so the two do not add up.
        long tokens = workers.stream()
                .map(WorkerSpec::engine)
                .mapToLong(engine -> (long) engine.blockSize()
                        * Math.max(engine.blocks(), engine.offload().blocks()))
                .sum();
        int blocks = Math.toIntExact((tokens + blockSize - 1) / blockSize);
        this.cache = new UntimedCache(new EngineSpec(blockSize, blocks, 1, Integer.MAX_VALUE, Timing.INSTANT), 0);
    }

    /** Stores the prompt and its answer, and returns how many of the prompt's tokens were there already. */
    int serve(TraceRequest request) {
        Sequence sequence = new Sequence(
                new TraceTokens(request), request.prompt().tokens(), request.outputTokens(), null, ignored -> {});
        if (cache.prefill(sequence)) {
            cache.complete(sequence);
        }
        cache.takeEvents();
        return sequence.cachedTokens();
    }
}
