package io.warmpath.server.engine.events;

import java.util.concurrent.atomic.AtomicLong;

/** One stream's counts since it was opened. Thread-safe. */
public final class EventStats {
    /** Messages applied, live or replayed. */
    final AtomicLong batches = new AtomicLong();
    /** Requests sent to the replay socket. */
    final AtomicLong replays = new AtomicLong();
    /** Stores, removals and clears that were decoded. */
    public final AtomicLong events = new AtomicLong();
    /** Events or messages skipped because they made no sense. */
    public final AtomicLong undecodable = new AtomicLong();
    /** Events or messages skipped because they passed a limit. */
    public final AtomicLong oversized = new AtomicLong();
    /** Times that sequence numbers were missed. */
    public final AtomicLong gaps = new AtomicLong();
    /** Times that the engine was seen, or had to be assumed, to have restarted. */
    public final AtomicLong restarts = new AtomicLong();
    /** Stores whose parent was unknown when they came. */
    public final AtomicLong orphanStores = new AtomicLong();
    /** Stores that the index had no memory for. */
    public final AtomicLong unindexedStores = new AtomicLong();
    /** Messages dropped from a full backlog, to be replayed instead. */
    public final AtomicLong droppedBatches = new AtomicLong();
}
