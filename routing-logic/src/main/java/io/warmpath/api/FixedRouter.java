package io.warmpath.api;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A router for use inside another program, over workers of one model that never change. It contacts none of them, so it
 * knows their caches and their load from what is reported through each {@link Placement}.
 */
public interface FixedRouter extends Router, AutoCloseable {
    /**
     * Starts a router, whose threads end on {@link #close}.
     *
     * @param tokenizer a folder with the model's {@code tokenizer.json} and chat template
     * @param workers the vLLM servers' {@code ip:port}
     */
    static FixedRouter over(String model, Path tokenizer, List<String> workers) throws IOException {
        ManagedRouter router = Router.builder().tokenizer(model, tokenizer).build();
        workers.stream().distinct().forEach(address -> router.addWorker(WorkerSpec.of(address, model)));
        return new FixedRouter() {
            @Override
            public CompletableFuture<Decision> submit(RouteRequest request) {
                return router.submit(request);
            }

            @Override
            public void close() {
                router.close();
            }
        };
    }

    @Override
    void close();

    /** Unused. It remains because it was released. */
    interface Factory {
        FixedRouter open(String model, Path tokenizer, List<String> workers) throws IOException;
    }
}
