package io.warmpath.api;

import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * One request's share of a worker's load, through which the caller reports how the request went. Thread-safe. Only the
 * first {@link #close} counts, and reports after it are ignored.
 */
public interface Placement extends AutoCloseable {
    /** The worker's {@code ip:port}. */
    String address();

    /** The data-parallel rank to ask for, if the worker's server has several. */
    OptionalInt rank();

    /** Addresses to try, in order, if the worker refuses the connection. */
    List<String> fallbacks();

    /** The {@code ip:port} of a worker that should compute the prompt first; null if the chosen one does it all. */
    default @Nullable String prefillAddress() {
        return null;
    }

    /** Whether the router wants this response's first token, usage and id. True for few requests. */
    boolean wantsResponseWatched();

    /** The proxy reached this address, which may not be the chosen one. */
    void servedBy(String address);

    /** The response's headers arrived, with this HTTP status. */
    void responded(int status);

    /** The first generated output arrived. Events that only open a stream, such as {@code response.created}, are not output. */
    void firstOutput();

    /** The worker failed after a successful status, by an error event or a broken connection. Not for a client that left. */
    default void failed() {}

    /** The engine's own counts. A missing one is empty, not zero. */
    void usage(OptionalInt promptTokens, OptionalInt cachedTokens);

    /** The engine counted this many tokens of output. With it, a response that was not streamed can time its worker. */
    default void generated(int outputTokens) {}

    /** The worker keeps the response under this id. */
    void responseStored(String id);

    @Override
    void close();
}
