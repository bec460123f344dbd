package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.Letters;
import io.warmpath.index.MemoryBudget;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/** An event index with two workers, spoken to in {@link Letters}. */
abstract class IndexFixture {
    final AtomicLong clock = new AtomicLong();
    final BlockHasher keys = new BlockHasher(new Random(1));
    final KvEventIndex index = new KvEventIndex(keys, clock::get, MemoryBudget.UNLIMITED);
    final WorkerBlocks first = index.addWorker(0);
    final WorkerBlocks second = index.addWorker(1);

    long[] keysOf(String letters) {
        return Letters.keys(keys, letters);
    }

    int[] match(long[] prompt) {
        int[] matched = new int[2];
        index.match(prompt, prompt.length, matched);
        return matched;
    }

    int[] match(String letters) {
        return match(keysOf(letters));
    }

    void route(WorkerBlocks worker, String letters) {
        worker.routed(keysOf(letters), letters.length(), 0);
    }

    /** Removes the last block of the prefix from the GPU. */
    static void evict(WorkerBlocks worker, String prefix) {
        worker.remove(new long[] {Letters.engineHash(prefix)}, Tier.GPU, StoredBlocks.NO_GROUP);
    }
}
