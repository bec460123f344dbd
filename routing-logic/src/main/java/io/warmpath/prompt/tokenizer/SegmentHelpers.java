package io.warmpath.prompt.tokenizer;

import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Lets idle threads encode a long, new text from its end backwards, into the {@link SegmentCache}. The thread that owns
 * the text goes forwards as always, and finds their segments cached. It never waits for a helper, and its result does not
 * depend on one. Only that thread calls this class.
 */
final class SegmentHelpers implements AutoCloseable {
    /** A text counts as new once this much of it was not cached. */
    private static final int MISSED_BYTES = 16 << 10;

    /** About a millisecond's work, which repays waking a thread. */
    private static final int BYTES_PER_HELPER = 128 << 10;

    private static final int MAX_HELPERS = 7;

    private final IdleThreads threads;
    private final int end;
    private final Supplier<List<Segment>> segments;
    private final BiConsumer<Segment, BooleanSupplier> encodeIntoCache;

    private volatile int reached;
    private int missedBytes;

    /** @param encodeIntoCache is given a segment, and a test of whether it is no longer wanted */
    SegmentHelpers(
            IdleThreads threads,
            int end,
            Supplier<List<Segment>> segments,
            BiConsumer<Segment, BooleanSupplier> encodeIntoCache) {
        this.threads = threads;
        this.end = end;
        this.segments = segments;
        this.encodeIntoCache = encodeIntoCache;
    }

    /** The owner is about to encode a segment that is not cached. */
    void missed(Segment segment) {
        reached = segment.to();
        boolean wasNew = missedBytes >= MISSED_BYTES;
        missedBytes += segment.length();
        if (!wasNew && missedBytes >= MISSED_BYTES && end - reached >= BYTES_PER_HELPER) {
            start(Math.min(threads.count().getAsInt(), Math.min(MAX_HELPERS, (end - reached) / BYTES_PER_HELPER)));
        }
    }

    private void start(int helpers) {
        if (helpers <= 0) {
            return;
        }
        Deque<Segment> left = new ConcurrentLinkedDeque<>(segments.get());
        try {
            for (int i = 0; i < helpers; i++) {
                threads.executor().execute(() -> help(left));
            }
        } catch (RejectedExecutionException noLongerIdle) {
            // The owner encodes whatever no helper does.
        }
    }

    private void help(Deque<Segment> left) {
        for (Segment next = left.pollLast(); next != null && next.from() >= reached; next = left.pollLast()) {
            encodeIntoCache.accept(next, () -> reached == end);
        }
    }

    @Override
    public void close() {
        reached = end;
    }
}
