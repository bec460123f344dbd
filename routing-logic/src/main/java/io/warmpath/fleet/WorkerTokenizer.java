package io.warmpath.fleet;

import io.warmpath.prompt.render.RequestFormat;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** Asks a worker which tokens it would make of a request. */
public interface WorkerTokenizer {
    /**
     * Fails, within a bounded time, if the worker cannot or will not say. Cancelling it abandons the call.
     *
     * @param mayUseTokenizeApi false if the body has fields that only the engine's serving code reads
     */
    CompletableFuture<int[]> tokenize(
            WorkerId worker, RequestFormat format, ByteBuffer body, boolean mayUseTokenizeApi);
}
