package io.warmpath.server.engine.events;

import com.dynatrace.hash4j.hashing.Hashing;

/**
 * How far an engine's stream has been applied, with digests of the latest batches. Every batch holds a timestamp, so a
 * restarted engine's batch differs from the earlier batch with the same number.
 */
final class History {
    private static final int REMEMBERED = 256;

    private final long[] digests = new long[REMEMBERED];
    private long first;
    private long next;

    boolean isEmpty() {
        return next == first;
    }

    /** The sequence number of the next batch to apply. */
    long next() {
        return next;
    }

    void startAt(long sequence) {
        first = sequence;
        next = sequence;
    }

    /** The batch's sequence number must be {@link #next}. */
    void add(Batch batch) {
        digests[(int) (next++ % REMEMBERED)] = digest(batch);
    }

    boolean remembers(long sequence) {
        return sequence < next && sequence >= Math.max(first, next - REMEMBERED);
    }

    /** Whether a batch with a remembered number is the one that was applied. */
    boolean agreesWith(Batch batch) {
        return digests[(int) (batch.sequence() % REMEMBERED)] == digest(batch);
    }

    private static long digest(Batch batch) {
        return Hashing.komihash5_0().hashBytesToLong(batch.payload());
    }
}
