package io.warmpath.api;

import io.warmpath.router.RouterBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Chooses the worker for each request. Thread-safe. */
public interface Router {
    /**
     * Starts routing a request, without blocking. The future never fails: a request that cannot be understood is placed
     * by load. Cancelling it leaves nothing reserved. The request's body must stay unchanged until the future is done or the request waits.
     */
    CompletableFuture<Decision> submit(RouteRequest request);

    /** Starts to configure a router whose workers the caller adds and reports on. */
    static Builder builder() {
        return new RouterBuilder();
    }

    /** Configures a {@link ManagedRouter}. Every setting is optional. Not thread-safe. */
    interface Builder {
        /** Chooses a policy by its name, as {@code --policy} does. Throws {@link IllegalArgumentException} if there is none. */
        Builder policy(String name);

        Builder policy(Policy policy);

        /** Where bodies are parsed and tokenized; by default, the common pool. A request that it rejects is placed by load. */
        Builder executor(Executor executor);

        /**
         * Loads a model's {@code tokenizer.json} and chat template from a folder. Without them, bodies for the model are
         * compared as text, and only requests made of tokens can match KV events.
         */
        Builder tokenizer(String model, Path folder) throws IOException;

        ManagedRouter build();
    }
}
