package io.warmpath.server.replicas;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.server.replicas.ReplicaEventCodec.Addressed;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/** Replica events on their way out. Adding never waits: past the limit an event is dropped. Thread-safe. */
final class Outgoing {
    private static final int MAX_BYTES = 16 << 20;
    private static final int BATCH_BYTES = 1 << 20;

    @GuardedBy("this")
    private final Queue<Addressed> waiting = new ArrayDeque<>();

    @GuardedBy("this")
    private final Map<String, Set<Long>> openByPool = new HashMap<>();

    @GuardedBy("this")
    private long bytes;

    @GuardedBy("this")
    private long dropped;

    synchronized void add(String pool, ReplicaEvent event) {
        if (event instanceof ReplicaEvent.Placed placed) {
            openByPool.computeIfAbsent(pool, unused -> new HashSet<>()).add(placed.number());
        } else if (event instanceof ReplicaEvent.Ended ended && openByPool.containsKey(pool)) {
            openByPool.get(pool).remove(ended.number());
        }
        Addressed addressed = new Addressed(pool, event);
        if (bytes + addressed.bytes() > MAX_BYTES) {
            dropped++;
            return;
        }
        bytes += addressed.bytes();
        waiting.add(addressed);
        notifyAll();
    }

    synchronized void reportOpen(String pool) {
        add(pool, new ReplicaEvent.StillOpen(Set.copyOf(openByPool.getOrDefault(pool, Set.of()))));
    }

    /** The oldest events, or an empty list if no event arrives in time. */
    @SuppressWarnings("WaitNotInLoop") // an early return only makes an empty batch
    synchronized List<Addressed> take(long timeoutMillis) throws InterruptedException {
        if (waiting.isEmpty()) {
            wait(timeoutMillis);
        }
        List<Addressed> batch = new ArrayList<>();
        for (long before = bytes; !waiting.isEmpty() && before - bytes < BATCH_BYTES; ) {
            bytes -= waiting.element().bytes();
            batch.add(waiting.remove());
        }
        return batch;
    }

    /** Drops the waiting events after a failure, since they would be stale by the time they were sent. */
    synchronized void discard() {
        dropped += waiting.size();
        waiting.clear();
        bytes = 0;
    }

    synchronized long dropped() {
        return dropped;
    }
}
