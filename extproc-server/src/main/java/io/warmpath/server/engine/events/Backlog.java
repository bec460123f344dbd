package io.warmpath.server.engine.events;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Live batches that wait for a replay to fill the gap before them. {@link #bytes} is for any thread. */
final class Backlog {
    static final int MAX_BYTES = 16 << 20;

    private static final int BATCH_OVERHEAD_BYTES = 64;

    private final Deque<Batch> batches = new ArrayDeque<>();
    private final AtomicLong bytes = new AtomicLong();

    /** When full, drops and counts the oldest batches, which the replay is the most likely to bring anyway. */
    void add(Batch batch, AtomicLong dropped) {
        batches.add(batch);
        bytes.addAndGet(weight(batch));
        while (bytes.get() > MAX_BYTES && batches.size() > 1) {
            removeFirst();
            dropped.incrementAndGet();
        }
    }

    @Nullable
    Batch first() {
        return batches.peek();
    }

    void removeFirst() {
        bytes.addAndGet(-weight(batches.remove()));
    }

    void clear() {
        batches.clear();
        bytes.set(0);
    }

    long bytes() {
        return bytes.get();
    }

    private static long weight(Batch batch) {
        return (long) batch.payload().length + BATCH_OVERHEAD_BYTES;
    }
}
