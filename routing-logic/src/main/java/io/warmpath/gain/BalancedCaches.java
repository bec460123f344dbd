package io.warmpath.gain;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.hashing.PromptBlocks;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The caches that one model's workers would have if they took requests in turn. Thread-safe.
 *
 * <p>Under round-robin all caches see like traffic, so at most eight are kept, and each stands for several. They hold only
 * some of a prompt's blocks: every one at its start, and then ever fewer, so that a hit's length is known to about 2%.
 */
public final class BalancedCaches {
    private static final int MAX_CACHES = 8;
    private static final int MAX_ENTRIES = 16_384;
    private static final int SPANS_PER_DOUBLING = 32;

    /**
     * What one prompt would find.
     *
     * @param weight how many requests this one stands for
     */
    public record Hit(int cachedTokens, double weight) {}

    private final Cache[] caches = new Cache[MAX_CACHES];
    private final AtomicLong turns = new AtomicLong();

    public BalancedCaches() {
        Arrays.setAll(caches, unused -> new Cache());
    }

    /** Gives the prompt to the next of the workers. Returns null if that one's cache is not among those kept. */
    public @Nullable Hit serve(PromptBlocks prompt, int workers, IntToLongFunction capacityOfWorker) {
        int worker = (int) (turns.getAndIncrement() % workers);
        int kept = Math.min(workers, MAX_CACHES);
        // Spread over the fleet, since workers of one size tend to be listed together.
        int spacing = workers / kept;
        if (worker % spacing != 0 || worker / spacing >= kept) {
            return null;
        }
        int cachedTokens = caches[worker / spacing].serve(prompt, capacityOfWorker.applyAsLong(worker));
        return new Hit(cachedTokens, (double) workers / kept);
    }

    /** Evicts what was used longest ago, and a prompt's end before its start. */
    private static final class Cache {
        /** The tokens from each kept block back to the one before it. */
        @GuardedBy("this")
        private final Map<Long, Integer> spanByKey = new LinkedHashMap<>(16, 0.75f, true);

        @GuardedBy("this")
        private long heldTokens;

        synchronized int serve(PromptBlocks prompt, long capacityTokens) {
            int[] ends = spanEnds(prompt, capacityTokens);
            int found = 0;
            for (int span = ends.length - 1; span >= 0; span--) {
                int tokens = (int) Math.ceil((ends[span] - (span == 0 ? 0 : ends[span - 1])) * prompt.tokensPerKey());
                Integer earlier = spanByKey.put(prompt.keys()[ends[span] - 1], tokens);
                heldTokens += tokens - (earlier == null ? 0 : earlier);
                found = earlier == null ? 0 : Math.max(found, span + 1);
            }
            for (Iterator<Integer> oldest = spanByKey.values().iterator();
                    heldTokens > capacityTokens || spanByKey.size() > 2 * MAX_ENTRIES;
                    oldest.remove()) {
                heldTokens -= oldest.next();
            }
            if (found == 0) {
                return 0;
            }
            // The true match ends somewhere in the next span.
            int next = found < ends.length ? ends[found] - 1 : prompt.keys().length;
            return prompt.cachedTokens((ends[found - 1] + next) / 2);
        }

        private static int[] spanEnds(PromptBlocks prompt, long capacityTokens) {
            // A power of two, so that it does not drift with the estimated size of a block of text.
            int shortest = Integer.highestOneBit(
                    (int) Math.max(1, (double) capacityTokens / MAX_ENTRIES / prompt.tokensPerKey()));
            int[] ends = new int[Math.min(prompt.keys().length, SPANS_PER_DOUBLING * Integer.SIZE)];
            int count = 0;
            for (int end = shortest;
                    end <= prompt.keys().length;
                    end += Math.max(shortest, Integer.highestOneBit(end) / SPANS_PER_DOUBLING)) {
                ends[count++] = end;
            }
            return Arrays.copyOf(ends, count);
        }
    }
}
