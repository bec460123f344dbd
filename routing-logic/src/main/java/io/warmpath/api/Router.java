package io.warmpath.api;

import java.util.concurrent.CompletableFuture;

/** Chooses the worker for each request. Thread-safe. */
public interface Router {
    /**
     * Starts routing a request, without blocking. The future never fails: a request that cannot be understood is placed
     * by load. Cancelling it leaves nothing reserved. The request's body must stay unchanged until the future is done or the request waits.
     */
    CompletableFuture<Decision> submit(RouteRequest request);
}
