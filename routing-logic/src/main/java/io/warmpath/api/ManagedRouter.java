package io.warmpath.api;

/** A router that contacts no worker: its owner adds the workers, and reports their health and KV events. Thread-safe. */
public interface ManagedRouter extends Router, AutoCloseable {
    /**
     * Adds a worker, which counts as healthy until its handle says otherwise.
     *
     * @throws IllegalArgumentException if the engine is unknown, or a worker has this address and rank already
     */
    WorkerHandle addWorker(WorkerSpec worker);

    /** Ends the router's own threads. Placements that are open can still be closed. */
    @Override
    void close();
}
