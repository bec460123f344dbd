package io.warmpath.server.replicas;

import io.warmpath.reservation.ReplicaEvent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/** Notes on their way out. Adding never waits: past the limit a note is dropped. Thread-safe. */
final class Outgoing {
    private static final int MAX_BYTES = 16 << 20;
    private static final int BATCH_BYTES = 1 << 20;

    private final Queue<ReplicaEventCodec.Addressed> waiting = new ArrayDeque<>();
    private final Map<String, Set<Long>> openByPool = new HashMap<>();
    private long bytes;
    private long dropped;

    synchronized void add(String pool, ReplicaEvent note) {
        if (note instanceof ReplicaEvent.Placed placed) {
            openByPool.computeIfAbsent(pool, unused -> new HashSet<>()).add(placed.number());
        } else if (note instanceof ReplicaEvent.Ended ended && openByPool.containsKey(pool)) {
            openByPool.get(pool).remove(ended.number());
        }
        ReplicaEventCodec.Addressed addressed = new ReplicaEventCodec.Addressed(pool, note);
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

    /** The oldest notes, or none if none came in time. */
    @SuppressWarnings("WaitNotInLoop") // an early return only makes an empty batch
    synchronized List<ReplicaEventCodec.Addressed> take(long patienceMillis) throws InterruptedException {
        if (waiting.isEmpty()) {
            wait(patienceMillis);
        }
        List<ReplicaEventCodec.Addressed> batch = new ArrayList<>();
        for (long before = bytes; !waiting.isEmpty() && before - bytes < BATCH_BYTES; ) {
            bytes -= waiting.element().bytes();
            batch.add(waiting.remove());
        }
        return batch;
    }

    /** What could not be sent in time would only mislead. */
    synchronized void discard() {
        dropped += waiting.size();
        waiting.clear();
        bytes = 0;
    }

    synchronized long dropped() {
        return dropped;
    }
}
