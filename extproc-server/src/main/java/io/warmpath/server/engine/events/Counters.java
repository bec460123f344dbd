package io.warmpath.server.engine.events;

import java.util.concurrent.atomic.AtomicLong;

/** The counters behind {@link EventStats}. Thread-safe. */
final class Counters {
    final AtomicLong batches = new AtomicLong();
    final AtomicLong events = new AtomicLong();
    final AtomicLong undecodable = new AtomicLong();
    final AtomicLong oversized = new AtomicLong();
    final AtomicLong gaps = new AtomicLong();
    final AtomicLong replays = new AtomicLong();
    final AtomicLong restarts = new AtomicLong();
    final AtomicLong orphanStores = new AtomicLong();
    final AtomicLong droppedBatches = new AtomicLong();

    EventStats snapshot(long backlogBytes) {
        return new EventStats(
                batches.get(),
                events.get(),
                undecodable.get(),
                oversized.get(),
                gaps.get(),
                replays.get(),
                restarts.get(),
                orphanStores.get(),
                droppedBatches.get(),
                backlogBytes);
    }
}
