package io.warmpath.stages;

import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.index.MemoryBudget;
import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;

/** Prints the index's bytes for each block that a worker holds, after the caches have turned over twice. */
public final class IndexMemory {
    private static final int BLOCKS_PER_STORE = 64;

    private IndexMemory() {}

    public static void main(String[] arguments) {
        measure(1, 1024);
        for (int[] size : new int[][] {{20, 16_384}, {200, 16_384}, {200, 20_000}, {1000, 4096}}) {
            System.out.printf(
                    Locale.ROOT,
                    "%d workers of %d blocks: %.1f bytes a block%n",
                    size[0],
                    size[1],
                    measure(size[0], size[1]));
        }
    }

    /** No block is shared, which is the worst case. */
    private static double measure(int workers, int blocks) {
        RandomGenerator random = new SplittableRandom(1);
        long before = usedBytes();
        Fleet fleet = new Fleet(random, System::nanoTime, MemoryBudget.UNLIMITED);
        int stores = blocks / BLOCKS_PER_STORE;
        for (int i = 0; i < workers; i++) {
            fleet.add(WorkerId.of("worker-" + i));
        }
        for (int store = 0; store < 3 * stores; store++) {
            for (Worker worker : fleet.workers()) {
                worker.blocks().remove(handles(store - stores), Tier.GPU, StoredBlocks.NO_GROUP);
                worker.blocks()
                        .store(StoredBlocks.onGpu(
                                handles(store),
                                null,
                                random.ints(BLOCKS_PER_STORE).toArray(),
                                1));
            }
        }
        long used = usedBytes() - before;
        return (double) used
                / (double) fleet.workers().stream()
                        .mapToLong(worker -> worker.blocks().blocks())
                        .sum();
    }

    private static long[] handles(long store) {
        return LongStream.range(store * BLOCKS_PER_STORE, (store + 1) * BLOCKS_PER_STORE)
                .toArray();
    }

    private static long usedBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
