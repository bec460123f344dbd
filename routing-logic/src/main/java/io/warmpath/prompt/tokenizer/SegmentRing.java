package io.warmpath.prompt.tokenizer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * One stripe of the {@link SegmentCache}. Thread-safe.
 *
 * <p>Ids are written round one array, over the oldest, so the garbage collector never has to move them. A segment that
 * is used late in its life is written again.
 */
final class SegmentRing {
    /** The key, the span, and the map's node and table slot. */
    private static final int ENTRY_BYTES = 104;

    /** Its start counts every id ever written. */
    private record Span(long start, int count) {}

    @GuardedBy("this")
    private final Map<SegmentCache.Key, Span> oldestFirst = new LinkedHashMap<>(16, 0.75f, true);

    private final long maxEntries;
    private final int capacity;

    @GuardedBy("this")
    private int[] ring = new int[0];

    @GuardedBy("this")
    private long written;

    SegmentRing(long maxBytes) {
        maxEntries = maxBytes / 4 / ENTRY_BYTES;
        capacity = (int) Math.min(1 << 30, (maxBytes - maxEntries * ENTRY_BYTES) / Integer.BYTES);
    }

    /** Returns whether the segment is held. */
    synchronized boolean appendTo(SegmentCache.Key key, TokenBuffer out) {
        Span span = oldestFirst.get(key);
        if (span == null || isOverwritten(span)) {
            return false;
        }
        int first = out.size();
        int[] ids = out.reserve(span.count());
        int at = (int) (span.start() % capacity);
        int beforeWrap = Math.min(span.count(), capacity - at);
        System.arraycopy(ring, at, ids, first, beforeWrap);
        System.arraycopy(ring, 0, ids, first + beforeWrap, span.count() - beforeWrap);
        out.setSize(first + span.count());
        if (written - span.start() > capacity / 2) {
            put(key, out, first);
        }
        return true;
    }

    synchronized void put(SegmentCache.Key key, TokenBuffer tokens, int first) {
        int count = tokens.size() - first;
        if (count >= capacity / 2) {
            return;
        }
        if (ring.length < Math.min(capacity, written + count)) {
            ring = Arrays.copyOf(ring, (int) Math.min(capacity, 2 * (written + count)));
        }
        int at = (int) (written % capacity);
        int beforeWrap = Math.min(count, capacity - at);
        System.arraycopy(tokens.array(), first, ring, at, beforeWrap);
        System.arraycopy(tokens.array(), first + beforeWrap, ring, 0, count - beforeWrap);
        oldestFirst.put(key, new Span(written, count));
        written += count;
        Iterator<Span> oldest = oldestFirst.values().iterator();
        while (oldest.hasNext() && (isOverwritten(oldest.next()) || oldestFirst.size() > maxEntries)) {
            oldest.remove();
        }
    }

    synchronized long bytes() {
        return (long) Integer.BYTES * ring.length + (long) ENTRY_BYTES * oldestFirst.size();
    }

    @GuardedBy("this")
    private boolean isOverwritten(Span span) {
        return written - span.start() > capacity;
    }
}
