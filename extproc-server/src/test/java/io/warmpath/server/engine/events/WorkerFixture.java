package io.warmpath.server.engine.events;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.MemoryBudget;
import io.warmpath.index.events.KvEventIndex;
import io.warmpath.index.events.WorkerBlocks;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One worker's blocks, asked about in the block numbers of {@link Payloads}. */
abstract class WorkerFixture {
    final BlockHasher keys = new BlockHasher(new Random(1));
    final KvEventIndex index = new KvEventIndex(keys, () -> 0, MemoryBudget.UNLIMITED);
    final WorkerBlocks blocks = index.addWorker(0);
    final EventStats counters = new EventStats();

    /** Batches, events, undecodable, oversized, gaps, replays, restarts, orphans and dropped batches. */
    List<Integer> counts() {
        return Stream.of(
                        counters.batches,
                        counters.events,
                        counters.undecodable,
                        counters.oversized,
                        counters.gaps,
                        counters.replays,
                        counters.restarts,
                        counters.orphanStores,
                        counters.droppedBatches)
                .map(AtomicLong::intValue)
                .toList();
    }

    long[] keysOf(String adapter, String salt, int... prompt) {
        return keys.ofTokens(Payloads.tokens(prompt), prompt.length * Payloads.BLOCK, Payloads.BLOCK, adapter, salt);
    }

    int match(long[] promptKeys) {
        int[] matched = new int[1];
        index.match(promptKeys, promptKeys.length, matched);
        return matched[0];
    }

    boolean holds(int block) {
        return match(keysOf(null, null, block)) == 1;
    }

    /** Which first blocks below 100 are held. */
    List<Integer> held() {
        return IntStream.range(0, 100).filter(this::holds).boxed().toList();
    }
}
