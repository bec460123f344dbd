package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import java.util.function.LongConsumer;

/**
 * A map from any long to a long value, a reference count and a mark, at 18 bytes a cell. Not thread-safe.
 *
 * <p>Linear probing, with removal by shifting back so that churn leaves nothing behind. Cell numbers hold until the next
 * {@link #insert} or {@link #release}.
 */
final class CountedTable {
    private static final int MIN_CELLS = 16;
    private static final double MAX_LOAD = 0.85;

    /** Small steps, because a cache fills once and then stays that size. */
    private static final double GROWTH = 1.2;

    private static final int MARK = 0x8000;

    /** Further references go uncounted, which can only make an entry leave early. */
    private static final int MAX_COUNT = MARK - 1;

    private final long seed;
    private long[] ids = new long[MIN_CELLS];
    private long[] values = new long[MIN_CELLS];

    /** The count and the mark; 0 in a free cell. */
    private char[] states = new char[MIN_CELLS];

    private int size;

    @SuppressWarnings("UnusedVariable") // keeps the JIT from dropping the reads
    private long prefetched;

    CountedTable(long seed) {
        this.seed = seed;
    }

    int size() {
        return size;
    }

    /** Brings the ids' cells into the processor's cache all at once, for the reason that {@link HolderTable#prefetch} gives. */
    void prefetch(long[] wanted) {
        long sum = 0;
        for (long id : wanted) {
            int cell = home(id);
            sum += ids[cell] + values[cell] + states[cell];
        }
        prefetched = sum;
    }

    /** The id's cell, or a negative number. */
    int find(long id) {
        int cell = home(id);
        while (states[cell] != 0) {
            if (ids[cell] == id) {
                return cell;
            }
            cell = next(cell);
        }
        return ~cell;
    }

    /** Adds an id with one reference. {@code miss} is what {@link #find} has just returned for it. */
    void insert(int miss, long id, long value, boolean marked) {
        write(~miss, id, value, (char) (marked ? MARK | 1 : 1));
        if (++size > ids.length * MAX_LOAD) {
            grow();
        }
    }

    long value(int cell) {
        return values[cell];
    }

    boolean isMarked(int cell) {
        return (states[cell] & MARK) != 0;
    }

    /** Replaces the value and takes the mark off. */
    void update(int cell, long value) {
        values[cell] = value;
        states[cell] = (char) (states[cell] & MAX_COUNT);
    }

    void retain(int cell) {
        if ((states[cell] & MAX_COUNT) < MAX_COUNT) {
            states[cell]++;
        }
    }

    /** Drops one reference. True if that removed the entry. */
    boolean release(int cell) {
        if ((states[cell] & MAX_COUNT) > 1) {
            states[cell]--;
            return false;
        }
        int hole = cell;
        for (int later = next(cell); states[later] != 0; later = next(later)) {
            if (distance(home(ids[later]), later) >= distance(hole, later)) {
                write(hole, ids[later], values[later], states[later]);
                hole = later;
            }
        }
        states[hole] = 0;
        size--;
        return true;
    }

    void forEachUnmarkedValue(LongConsumer action) {
        for (int cell = 0; cell < ids.length; cell++) {
            if (states[cell] != 0 && !isMarked(cell)) {
                action.accept(values[cell]);
            }
        }
    }

    void clear() {
        allocate(MIN_CELLS);
        size = 0;
    }

    private void grow() {
        long[] oldIds = ids;
        long[] oldValues = values;
        char[] oldStates = states;
        allocate((int) (ids.length * GROWTH));
        for (int cell = 0; cell < oldIds.length; cell++) {
            if (oldStates[cell] != 0) {
                write(~find(oldIds[cell]), oldIds[cell], oldValues[cell], oldStates[cell]);
            }
        }
    }

    private void allocate(int cells) {
        ids = new long[cells];
        values = new long[cells];
        states = new char[cells];
    }

    private void write(int cell, long id, long value, char state) {
        ids[cell] = id;
        values[cell] = value;
        states[cell] = state;
    }

    private int home(long id) {
        return (int) (((BlockHasher.mix(id ^ seed) >>> 32) * ids.length) >>> 32);
    }

    private int next(int cell) {
        return cell + 1 == ids.length ? 0 : cell + 1;
    }

    private int distance(int from, int to) {
        return to >= from ? to - from : to - from + ids.length;
    }
}
