package io.warmpath.server.engine.events;

/** One worker's KV events, being applied to its blocks. Thread-safe. */
public interface EventStream extends AutoCloseable {
    /** Whether a ZeroMQ publisher is at the other end now. A host that vanishes is noticed in about 11 seconds. */
    boolean connected();

    /** Reports a restart that was seen by other means. Harmless if the stream has noticed it already. */
    void restarted();

    /** Whether the first replay has finished or been given up, or there is no replay endpoint. */
    boolean caughtUp();

    EventStats stats();

    /** The bytes that are received and not yet applied. */
    long backlogBytes();

    /** Stops listening and forgets the worker's blocks. */
    @Override
    void close();
}
