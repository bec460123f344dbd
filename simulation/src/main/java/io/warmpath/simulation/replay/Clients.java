package io.warmpath.simulation.replay;

import io.warmpath.simulation.trace.TraceRequest;

/** What decides when a replay's requests are sent. */
interface Clients extends AutoCloseable {
    void start();

    /** The request was answered, refused or left out. */
    void ended(TraceRequest request);

    @Override
    default void close() {}
}
