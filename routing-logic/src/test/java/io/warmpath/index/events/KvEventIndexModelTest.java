package io.warmpath.index.events;

import static io.warmpath.index.events.StoredBlocks.NO_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.Letters;
import io.warmpath.index.MemoryBudget;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KvEventIndexModelTest {
    private static final int[] SLOTS = {0, 1, 2, 63, 64, 200};

    private record Copy(int slot, Tier tier, String prefix) {}

    private final BlockHasher keys = new BlockHasher(new Random(1));
    private final KvEventIndex index = new KvEventIndex(keys, () -> 0, MemoryBudget.UNLIMITED);

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void equalsACountOfCopiesUnderRandomEvents(int seed) {
        Random random = new Random(seed);
        Map<Integer, WorkerBlocks> workers = new HashMap<>();
        Arrays.stream(SLOTS).forEach(slot -> workers.put(slot, index.addWorker(slot)));
        Map<Copy, Integer> copies = new HashMap<>();

        for (int step = 0; step < 12_000; step++) {
            int slot = SLOTS[random.nextInt(SLOTS.length)];
            WorkerBlocks worker = workers.get(slot);
            Tier tier = random.nextBoolean() ? Tier.GPU : List.of(Tier.values()).get(random.nextInt(4));
            String prompt = Letters.random(random, 2 + seed / 3, 4 + 3 * seed);
            int known = Letters.match(
                    prompt, p -> Stream.of(Tier.values()).anyMatch(t -> copies.containsKey(new Copy(slot, t, p))));
            int from = random.nextInt(Math.min(known + 1, prompt.length()));
            String before = prompt.substring(0, from);
            String letters = prompt.substring(from);
            int action = random.nextInt(1000);
            if (action == 0) {
                worker.clear();
                copies.keySet().removeIf(copy -> copy.slot() == slot);
            } else if (action < 450) {
                worker.store(Letters.stored(before, letters, tier, NO_GROUP));
                for (int end = from + 1; end <= prompt.length(); end++) {
                    copies.merge(new Copy(slot, tier, prompt.substring(0, end)), 1, Integer::sum);
                }
            } else {
                worker.remove(Letters.engineHashes(before, letters), tier, NO_GROUP);
                for (int end = from + 1; end <= prompt.length(); end++) {
                    copies.computeIfPresent(
                            new Copy(slot, tier, prompt.substring(0, end)), (c, n) -> n > 1 ? n - 1 : null);
                }
            }

            long[] promptKeys = Letters.keys(keys, prompt);
            int[] expected = new int[201];
            for (int each : SLOTS) {
                expected[each] = Letters.match(prompt, p -> copies.containsKey(new Copy(each, Tier.GPU, p)));
            }
            int[] matched = new int[201];
            index.match(promptKeys, promptKeys.length, matched);
            assertThat(matched).isEqualTo(expected);
            assertThat(worker.offloadedMatch(promptKeys, 0, promptKeys.length))
                    .isEqualTo(Letters.match(
                            prompt,
                            p -> Stream.of(Tier.CPU, Tier.DISK, Tier.EXTERNAL)
                                    .anyMatch(t -> copies.containsKey(new Copy(slot, t, p)))));
        }

        workers.forEach((slot, worker) -> assertThat((long) worker.blocks())
                .isEqualTo(copies.keySet().stream()
                        .filter(copy -> copy.slot() == slot && copy.tier() == Tier.GPU)
                        .count()));
        workers.values().forEach(WorkerBlocks::clear);
        assertThat(Tier.values()).allMatch(tier -> index.holders(tier).distinctHolderSets() == 0);
    }

    /**
     * Worker 0 always holds the prompt, worker 1 never holds its sixth block, and worker 2 never holds any of it, while
     * all three churn enough to have every table copied many times.
     */
    @Test
    void readersSeeNeitherWrongHitsNorWrongMissesDuringWrites() throws Exception {
        String prompt = "ABCDEFGHIJ";
        long[] promptKeys = Letters.keys(keys, prompt);
        WorkerBlocks[] workers = {index.addWorker(0), index.addWorker(1), index.addWorker(2)};
        workers[0].store(Letters.stored("", prompt));
        workers[1].store(Letters.stored("", prompt));
        workers[1].remove(Letters.engineHashes("", "ABCDEF"), Tier.GPU, NO_GROUP);

        ExecutorService threads = Executors.newCachedThreadPool();
        CountDownLatch reading = new CountDownLatch(2);
        AtomicBoolean writing = new AtomicBoolean(true);
        Runnable reader = () -> {
            reading.countDown();
            do {
                int[] matched = new int[3];
                index.match(promptKeys, promptKeys.length, matched);
                workers[1].routed(promptKeys, promptKeys.length, 0);
                assertThat(matched[0] == 10 && matched[1] <= 5 && matched[2] == 0)
                        .as(() -> Arrays.toString(matched))
                        .isTrue();
            } while (writing.get());
        };
        List<Future<?>> readers = List.of(threads.submit(reader), threads.submit(reader));
        reading.await();
        IntFunction<Future<?>> writer = slot -> threads.submit(() -> churn(workers[slot], slot));
        try {
            for (Future<?> each : IntStream.range(0, 3).mapToObj(writer).toList()) {
                each.get();
            }
        } finally {
            writing.set(false);
            threads.shutdown();
        }
        for (Future<?> each : readers) {
            each.get();
        }
        assertThat(Arrays.stream(workers).map(WorkerBlocks::blocks)).containsExactly(10, 4, 0);
    }

    private static void churn(WorkerBlocks worker, int slot) {
        Random random = new Random(slot);
        for (int round = 0; round < 100; round++) {
            long[] engineHashes = random.longs(random.nextInt(1, 4000)).toArray();
            int[] tokens =
                    random.ints((long) engineHashes.length * Letters.BLOCK).toArray();
            worker.store(StoredBlocks.onGpu(engineHashes, null, tokens, Letters.BLOCK));
            if (slot == 1) {
                worker.store(Letters.stored("", "ABCDE"));
                worker.remove(Letters.engineHashes("", "ABCDE"), Tier.GPU, NO_GROUP);
            }
            worker.remove(engineHashes, Tier.GPU, NO_GROUP);
        }
    }
}
