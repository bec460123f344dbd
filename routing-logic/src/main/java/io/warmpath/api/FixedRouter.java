package io.warmpath.api;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;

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
        return ServiceLoader.load(Factory.class, Factory.class.getClassLoader())
                .findFirst()
                .orElseThrow()
                .open(model, tokenizer, workers);
    }

    @Override
    void close();

    /** How this package finds its implementation. Not for callers. */
    interface Factory {
        FixedRouter open(String model, Path tokenizer, List<String> workers) throws IOException;
    }
}
