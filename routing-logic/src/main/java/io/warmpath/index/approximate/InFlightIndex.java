package io.warmpath.index.approximate;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The prompts of requests in flight, by worker, each until its entry is removed. Not thread-safe. */
public final class InFlightIndex {
    private static final Logger LOG = LoggerFactory.getLogger(InFlightIndex.class);

    /** One recorded prompt. */
    public final class Entry {
        private final int slot;
        private final int weight;
        private BlockRadixTree.@Nullable Run<Count> last;

        private Entry(int slot, int weight, BlockRadixTree.@Nullable Run<Count> last) {
            this.slot = slot;
            this.weight = weight;
            this.last = last;
        }

        /** Only the first call counts. */
        public void remove() {
            if (last != null) {
                tree.updatePath(last, run -> addToCount(run, slot, -1));
                heldKeys -= weight;
                last = null;
            }
        }
    }

    /** How many of one worker's prompts pass through a run. */
    private record Count(int prompts) implements BlockRadixTree.Hold<Count> {
        /** Shared, so that reading a whole fleet's counts touches few objects. */
        private static final List<Count> SMALL =
                IntStream.range(0, 64).mapToObj(Count::new).toList();

        static Count of(int prompts) {
            return prompts < SMALL.size() ? SMALL.get(prompts) : new Count(prompts);
        }

        @Override
        public Count copyFor(BlockRadixTree.Run<Count> upper) {
            return this;
        }

        @Override
        public boolean isImpliedBy(Count lower) {
            return prompts == lower.prompts;
        }
    }

    final BlockRadixTree<Count> tree = new BlockRadixTree<>(false);
    private final Map<Integer, Long> distinctKeysBySlot = new HashMap<>();
    private final int maxKeys;
    private long heldKeys;
    private boolean hasWarned;

    public InFlightIndex(int maxKeys) {
        this.maxKeys = maxKeys;
    }

    /** The array is kept until the entry is removed, and must not change. */
    public Entry add(int slot, long[] keys, int count) {
        int weight = count + BlockRadixTree.RUN_OVERHEAD_KEYS;
        if (count == 0 || !hasRoomFor(count)) {
            return new Entry(slot, 0, null);
        }
        BlockRadixTree.Run<Count> last = tree.insert(keys, count);
        tree.updatePath(last, run -> addToCount(run, slot, 1));
        heldKeys += weight;
        return new Entry(slot, weight, last);
    }

    /** Writes each worker's longest match. The array must come zeroed; slots past its end are ignored. */
    public void match(long[] keys, int[] matchedBySlot) {
        tree.match(keys, matchedBySlot);
    }

    /** Also writes how many of each worker's prompts share its longest match. */
    public void match(long[] keys, int[] matchedBySlot, int[] sharersBySlot) {
        tree.match(keys, matchedBySlot.length, (slot, count, matched) -> {
            matchedBySlot[slot] = matched;
            sharersBySlot[slot] = count.prompts();
        });
    }

    /** How many keys the worker's prompts have, counting those that they share once. */
    public long keysHeldBy(int slot) {
        return distinctKeysBySlot.getOrDefault(slot, 0L);
    }

    public boolean hasRoomFor(int keys) {
        boolean hasRoom = heldKeys + keys + BlockRadixTree.RUN_OVERHEAD_KEYS <= maxKeys;
        if (!hasRoom && !hasWarned) {
            hasWarned = true;
            LOG.warn("Prompts in flight exceed {} blocks; further prompts are routed but not indexed", maxKeys);
        }
        return hasRoom;
    }

    private void addToCount(BlockRadixTree.Run<Count> run, int slot, int change) {
        Count before = run.holds.get(slot);
        int prompts = (before == null ? 0 : before.prompts()) + change;
        if (before == null || prompts == 0) {
            distinctKeysBySlot.merge(slot, (long) change * run.length(), Long::sum);
        }
        if (prompts == 0) {
            run.holds.remove(slot);
        } else {
            run.holds.put(slot, Count.of(prompts));
        }
    }
}
