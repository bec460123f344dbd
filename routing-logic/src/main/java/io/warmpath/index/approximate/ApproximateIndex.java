package io.warmpath.index.approximate;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What each worker would hold if it cached all that we sent it and evicted as engines do: the least recently used
 * first, and a prompt's tail before its head. Not thread-safe.
 */
public final class ApproximateIndex {
    /** One worker's uses, in a ring: {@code newer} from the sentinel is the next to be evicted. */
    private static final class Cache {
        final Use sentinel = new Use(this, null);
        long keys;
        long runs;

        long weight() {
            return keys + runs * BlockRadixTree.RUN_OVERHEAD_KEYS;
        }
    }

    /** A worker's latest use of a run. */
    private static final class Use implements BlockRadixTree.Hold<Use> {
        final Cache cache;
        final BlockRadixTree.@Nullable Run<Use> run;
        Use older = this;
        Use newer = this;
        long promptNumber;

        Use(Cache cache, BlockRadixTree.@Nullable Run<Use> run) {
            this.cache = cache;
            this.run = run;
        }

        @Override
        public Use copyFor(BlockRadixTree.Run<Use> upper) {
            Use copy = new Use(cache, upper);
            copy.promptNumber = promptNumber;

            copy.linkAfter(this);
            return copy;
        }

        @Override
        public boolean isImpliedBy(Use lower) {
            return promptNumber == lower.promptNumber;
        }

        @Override
        public void absorbed() {
            unlink();
        }

        void linkAfter(Use previous) {
            older = previous;
            newer = previous.newer;
            older.newer = this;
            newer.older = this;
            cache.runs++;
        }

        void unlink() {
            older.newer = newer;
            newer.older = older;
            cache.runs--;
        }
    }

    final BlockRadixTree<Use> tree = new BlockRadixTree<>(true);
    private final Map<Integer, Cache> caches = new HashMap<>();
    private final int maxKeys;
    private long prompts;

    /** At least the caches' total weight, which is only added up when this passes the limit. */
    private long weightBound;

    /** Past {@code maxKeys} in all, the worker with the most keys loses its oldest. */
    public ApproximateIndex(int maxKeys) {
        this.maxKeys = maxKeys;
    }

    /** Notes a prompt that the worker accepted, and evicts down to its capacity. */
    public void record(int slot, long[] keys, int capacityKeys) {

        prompts++;
        Cache cache = caches.computeIfAbsent(slot, unused -> new Cache());
        tree.updatePath(tree.insert(keys, keys.length), run -> use(run, slot, cache));
        evict(slot, cache, cache.keys - capacityKeys);
        weightBound += keys.length + (long) BlockRadixTree.RUN_OVERHEAD_KEYS * (caches.size() + 1);
        if (weightBound > maxKeys) {
            shrinkToLimit();
        }
    }

    /** Writes each worker's longest match. The array must come zeroed; slots past its end are ignored. */
    public void match(long[] keys, int[] matchedBySlot) {
        tree.match(keys, matchedBySlot);
    }

    public void forget(int slot) {
        Cache cache = caches.remove(slot);
        if (cache != null) {
            evict(slot, cache, cache.keys);
        }
    }

    public long keysHeldBy(int slot) {
        Cache cache = caches.get(slot);
        return cache == null ? 0 : cache.keys;
    }

    private void use(BlockRadixTree.Run<Use> run, int slot, Cache cache) {
        Use use = run.holds.get(slot);
        if (use == null) {
            use = new Use(cache, run);
            run.holds.put(slot, use);
            cache.keys += run.length();
        } else {
            use.unlink();
        }
        use.promptNumber = prompts;

        use.linkAfter(cache.sentinel.older);
    }

    private void evict(int slot, Cache cache, long keys) {
        for (long left = Math.min(keys, cache.keys); left > 0; ) {
            Use oldest = cache.sentinel.newer;
            BlockRadixTree.Run<Use> run = Objects.requireNonNull(oldest.run);
            if (run.length() > left) {
                tree.cut(run, run.length() - (int) left);
            }
            left -= run.length();
            cache.keys -= run.length();

            oldest.unlink();
            tree.release(run, slot);
        }
    }

    private void shrinkToLimit() {
        while (true) {
            weightBound = caches.values().stream().mapToLong(Cache::weight).sum();
            if (weightBound <= maxKeys) {
                return;
            }
            Map.Entry<Integer, Cache> largest = Collections.max(
                    caches.entrySet(),
                    Comparator.comparingLong(entry -> entry.getValue().weight()));
            Cache cache = largest.getValue();
            int oldestRun = Objects.requireNonNull(cache.sentinel.newer.run).length();
            evict(largest.getKey(), cache, Math.min(oldestRun, weightBound - maxKeys));
        }
    }
}
