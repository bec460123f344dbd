package io.warmpath.index.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.MemoryBudget;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SmallPagesTest {
    private final BlockHasher hasher = new BlockHasher(new Random(1));

    private static int[] tokens(int seed, int count) {
        return new Random(seed).ints(count, 0, 50_000).toArray();
    }

    private static void store(WorkerBlocks worker, int[] tokens, int from, int to, long hashBase, Long parent) {
        worker.store(StoredBlocks.onGpu(
                LongStream.range(hashBase + from, hashBase + to).toArray(),
                parent,
                Arrays.copyOfRange(tokens, from, to),
                1));
    }

    private long[] keys(int[] tokens) {
        long[] keys = new long[tokens.length / 16];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = BlockHasher.child(
                    i == 0 ? hasher.root(null, null) : keys[i - 1], hasher.content(tokens, 16 * i, 16));
        }
        return keys;
    }

    private int matched(KvEventIndex index, int[] tokens) {
        int[] matched = new int[1];
        index.match(keys(tokens), tokens.length / 16, matched);
        return matched[0];
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 16, 100, 1000})
    void singleTokenPagesAreJoinedHoweverEventsCutThem(int pagesInEvent) {
        KvEventIndex index = new KvEventIndex(hasher, () -> 0, MemoryBudget.UNLIMITED);
        WorkerBlocks worker = index.addWorker(0);
        int[] prompt = tokens(1, 1000);
        for (int from = 0; from < prompt.length; from += pagesInEvent) {
            store(
                    worker,
                    prompt,
                    from,
                    Math.min(prompt.length, from + pagesInEvent),
                    1,
                    from == 0 ? null : (long) from);
        }
        assertThat(worker.blocks()).isEqualTo(62);
        assertThat(matched(index, prompt)).isEqualTo(62);

        worker.remove(LongStream.rangeClosed(501, 1000).toArray(), Tier.GPU, StoredBlocks.NO_GROUP);
        assertThat(matched(index, prompt)).isEqualTo(31);
    }

    @Test
    void aPromptThatBranchesOffInsideABlockIsRecognised() {
        KvEventIndex index = new KvEventIndex(hasher, () -> 0, MemoryBudget.UNLIMITED);
        WorkerBlocks worker = index.addWorker(0);
        store(worker, tokens(1, 320), 0, 320, 1, null);
        int[] branch = tokens(2, 640);
        System.arraycopy(tokens(1, 320), 0, branch, 0, 101);

        worker.routed(keys(branch), 40, 0);
        store(worker, branch, 101, 640, 10_000, 101L);

        assertThat(matched(index, branch)).isEqualTo(40);
    }

    @Test
    void pastItsBudgetTheIndexKeepsWhatItHasAndTakesNoMore() {
        MemoryBudget budget = new MemoryBudget(1 << 20);
        KvEventIndex index = new KvEventIndex(hasher, () -> 0, budget);
        WorkerBlocks worker = index.addWorker(0);
        for (int seed = 0; seed < 200; seed++) {
            store(worker, tokens(seed, 16_000), 0, 16_000, (seed + 1L) << 32, null);
        }
        assertThat(matched(index, tokens(0, 16_000))).isEqualTo(1000);
        assertThat(worker.blocks() * 16L)
                .as("the least that these keys and hashes take")
                .isLessThan(budget.eventBytes());
    }

    @Test
    void aBranchIsNotTakenForTheSameTextUnderAnotherSalt() {
        KvEventIndex index = new KvEventIndex(hasher, () -> 0, MemoryBudget.UNLIMITED);
        WorkerBlocks worker = index.addWorker(0);
        store(worker, tokens(1, 320), 0, 320, 1, null);
        int[] branch = tokens(2, 140);
        System.arraycopy(tokens(1, 320), 0, branch, 0, 101);

        worker.routed(keys(branch), 8, 140);
        worker.routed(hasher.ofTokens(branch, 140, 16, null, "salt"), 8, 140);
        store(worker, branch, 101, 140, 10_000, 101L);

        assertThat(matched(index, branch)).isEqualTo(8);
    }

    @ParameterizedTest
    @ValueSource(ints = {62, 68})
    void aBranchInsideAPromptsLastBlockIsContinuedByItsOutput(int firstEventsEnd) {
        KvEventIndex index = new KvEventIndex(hasher, () -> 0, MemoryBudget.UNLIMITED);
        WorkerBlocks worker = index.addWorker(0);
        store(worker, tokens(1, 320), 0, 320, 1, null);
        int[] answered = tokens(2, 69);
        System.arraycopy(tokens(1, 320), 0, answered, 0, 50);

        worker.routed(keys(answered), 3, 62, Arrays.copyOfRange(answered, 48, 62));
        store(worker, answered, 50, firstEventsEnd, 10_000, 50L);
        store(worker, answered, firstEventsEnd, 69, 10_000, 9_999L + firstEventsEnd);

        assertThat(matched(index, answered)).isEqualTo(4);
    }
}
