package io.warmpath.index.approximate;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A radix tree of prompts, whose nodes are runs of keys that the same workers hold in the same way. Not thread-safe.
 *
 * <p>A worker that holds a run holds all above it, and equal keys mean equal prefixes, so the place where a prompt leaves
 * a run is found by bisection. Work follows the number of branchings on a prompt's path rather than its length.
 *
 * @param <H> what is kept about one worker's hold on one run
 */
final class BlockRadixTree<H extends BlockRadixTree.Hold<H>> {
    /** A run with one hold takes about as much memory as this many keys. */
    static final int RUN_OVERHEAD_KEYS = 64;

    interface Hold<H extends Hold<H>> {
        /** The same hold on {@code upper}, which has just been cut from the start of this hold's run. */
        H copyFor(Run<H> upper);

        /** Whether this hold equals the same worker's hold on the run below, so that the runs can be joined. */
        boolean isImpliedBy(H lower);

        /** This hold's run has been joined to the one below. */
        default void absorbed() {}
    }

    static final class Run<H> {
        final Holds<H> holds = new Holds<>();
        final Map<Long, Run<H>> children = new HashMap<>(2);
        private @Nullable Run<H> parent;
        private long[] keys;

        /** The run is {@code keys[from, to)}. */
        private int from;

        private int to;

        private Run(long[] keys, int from, int to) {
            this.keys = keys;
            this.from = from;
            this.to = to;
        }

        int length() {
            return to - from;
        }

        private void adopt(Run<H> child) {
            children.put(child.keys[child.from], child);
            child.parent = this;
        }

        private void takeOwnCopy() {
            keys = Arrays.copyOfRange(keys, from, to);
            from = 0;
            to = keys.length;
        }

        private Run<H> parent() {
            return Objects.requireNonNull(parent);
        }

        /** How many of this run's keys equal those of {@code prompt[start..end)}, given that the first does. */
        private int sharedWith(long[] prompt, int start, int end) {
            int low = 1;
            int high = Math.min(length(), end - start);
            for (int probe = high; low < high; probe = (low + high + 1) >>> 1) {
                if (keys[from + probe - 1] == prompt[start + probe - 1]) {
                    low = probe;
                } else {
                    high = probe - 1;
                }
            }
            return low;
        }
    }

    final Run<H> root = new Run<>(new long[0], 0, 0);
    private final boolean copiesKeys;

    /**
     * Creates a tree.
     *
     * @param copiesKeys false to point into the prompts' own arrays, which costs nothing while their requests are open
     *     but would keep a whole prompt for the sake of one run
     */
    BlockRadixTree(boolean copiesKeys) {
        this.copiesKeys = copiesKeys;
    }

    private Run<H> newRun(long[] keys, int from, int to) {
        Run<H> run = new Run<>(keys, from, to);
        if (copiesKeys) {
            run.takeOwnCopy();
        }
        return run;
    }

    /** Told of each hold on a prompt's path, from the top down, with the keys matched up to its run's end. */
    interface Visitor<H> {
        void held(int slot, H hold, int matchedKeys);
    }

    void match(long[] keys, int[] matchedBySlot) {
        match(keys, matchedBySlot.length, (slot, hold, matched) -> matchedBySlot[slot] = matched);
    }

    void match(long[] keys, int slots, Visitor<H> visitor) {
        Run<H> run = root;
        int position = 0;
        while (position < keys.length && (run = run.children.get(keys[position])) != null) {
            int shared = run.sharedWith(keys, position, keys.length);
            position += shared;
            for (int i = 0; i < run.holds.size() && run.holds.slotAt(i) < slots; i++) {
                visitor.held(run.holds.slotAt(i), run.holds.at(i), position);
            }
            if (shared < run.length()) {
                return;
            }
        }
    }

    /** The run that ends with {@code keys[count - 1]}, made if need be. The caller must then hold its path. */
    Run<H> insert(long[] keys, int count) {
        Run<H> run = root;
        for (int position = 0; position < count; position += run.length()) {
            Run<H> child = run.children.get(keys[position]);
            if (child == null) {
                child = newRun(keys, position, count);
                run.adopt(child);
            }
            int shared = child.sharedWith(keys, position, count);
            run = shared < child.length() ? cut(child, shared) : child;
        }
        return run;
    }

    /** Moves a run's first keys to a new run above it, which is returned. A run always keeps its last key. */
    Run<H> cut(Run<H> run, int upperLength) {
        Run<H> upper = newRun(run.keys, run.from, run.from + upperLength);
        run.from += upperLength;
        if (copiesKeys) {
            run.takeOwnCopy();
        }
        run.parent().adopt(upper);
        upper.adopt(run);
        for (int i = 0; i < run.holds.size(); i++) {
            upper.holds.put(run.holds.slotAt(i), run.holds.at(i).copyFor(upper));
        }
        return upper;
    }

    /** Visits the run and those above it, from the bottom up, then deletes or joins any that the visits made needless. */
    void updatePath(Run<H> last, Consumer<Run<H>> update) {
        for (Run<H> run = last; run != root; ) {
            Run<H> above = run.parent();
            update.accept(run);
            tidy(run);
            run = above;
        }
    }

    /** Takes away a worker's hold on a run below which it holds nothing. */
    void release(Run<H> run, int slot) {
        Run<H> above = run.parent();
        run.holds.remove(slot);
        tidy(run);
        if (above != root) {
            tidy(above);
        }
    }

    private void tidy(Run<H> run) {
        if (run.holds.size() == 0) {
            run.parent().children.remove(run.keys[run.from]);
        } else if (run.children.size() == 1) {
            Run<H> lower = run.children.values().iterator().next();
            if (isHeldAlike(run, lower)) {
                join(run, lower);
                run.parent().adopt(lower);
                for (int i = 0; i < run.holds.size(); i++) {
                    run.holds.at(i).absorbed();
                }
            }
        }
    }

    private void join(Run<H> upper, Run<H> lower) {
        if (!copiesKeys) {
            lower.from -= upper.length(); // its prompt has the upper run's keys too
            return;
        }
        long[] joined = Arrays.copyOf(upper.keys, upper.length() + lower.length());
        System.arraycopy(lower.keys, 0, joined, upper.length(), lower.length());
        lower.keys = joined;
        lower.to = joined.length;
    }

    private boolean isHeldAlike(Run<H> upper, Run<H> lower) {
        if (upper.holds.size() != lower.holds.size()) {
            return false;
        }
        for (int i = 0; i < upper.holds.size(); i++) {
            if (upper.holds.slotAt(i) != lower.holds.slotAt(i)
                    || !upper.holds.at(i).isImpliedBy(lower.holds.at(i))) {
                return false;
            }
        }
        return true;
    }
}
