package io.warmpath.index.events;

import static io.warmpath.index.Letters.BLOCK;
import static io.warmpath.index.Letters.engineHashes;
import static io.warmpath.index.Letters.stored;
import static io.warmpath.index.Letters.tokens;
import static io.warmpath.index.events.StoredBlocks.NO_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.index.MemoryBudget;
import io.warmpath.index.events.WorkerBlocks.Outcome;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Mostly cases that other routers have got wrong. */
class KvEventIndexTest extends IndexFixture {
    @Test
    void blocksInAnotherOrderDoNotMatch() {
        first.store(stored("", "A"));
        second.store(stored("", "B"));
        assertThat(match("BA")).containsExactly(0, 1);
        second.clear();
        second.store(stored("", "AB"));
        assertThat(match("BA")).containsExactly(0, 0);
    }

    @Test
    void aMatchEndsWhereThePromptDiverges() {
        first.store(stored("", "ABC"));
        assertThat(match("AXC")).containsExactly(1, 0);
        assertThat(match("")).containsExactly(0, 0);
    }

    @Test
    void aMatchEndsAtAHoleUntilItIsFilled() {
        first.store(stored("", "ABC"));
        evict(first, "AB");
        assertThat(match("ABC")).containsExactly(1, 0);
        first.store(stored("A", "B"));
        assertThat(match("ABC")).containsExactly(3, 0);
    }

    @Test
    void holdersAreComparedByMembersAndNotByCount() {
        first.store(stored("", "A"));
        second.store(stored("", "AB"));
        evict(second, "A");
        assertThat(match("AB")).containsExactly(1, 0);
    }

    @Test
    void aHotBlockDoesNotCreditAWorkerThatEvictedIt() {
        first.store(stored("", "A"));
        second.store(stored("", "A"));
        evict(first, "A");
        route(second, "A");
        assertThat(match("A")).containsExactly(0, 1);
    }

    @Test
    void copiesAreCountedButDoNotInflateTheSize() {
        first.store(stored("", "A"));
        first.store(stored("", "A"));
        assertThat(first.blocks()).isEqualTo(1);
        evict(first, "A");
        assertThat(match("A")).containsExactly(1, 0);
        evict(first, "A");
        evict(first, "A");
        assertThat(match("A")).containsExactly(0, 0);
        assertThat(first.blocks()).isZero();
    }

    @Test
    void moreCopiesThanCanBeCountedLeaveNoPhantom() {
        for (int i = 0; i < 70_000; i++) {
            first.store(stored("", "A"));
            assertThat(first.blocks()).isEqualTo(1);
        }
        IntStream.range(0, 70_000).forEach(i -> evict(first, "A"));
        assertThat(first.blocks()).isZero();
    }

    @Test
    void twoEngineHashesForOneContentHoldItUntilBothGo() {
        first.store(StoredBlocks.onGpu(new long[] {0}, null, tokens("A"), BLOCK));
        first.store(StoredBlocks.onGpu(new long[] {-1}, null, tokens("A"), BLOCK));
        first.remove(new long[] {0}, Tier.GPU, NO_GROUP);
        assertThat(match("A")).containsExactly(1, 0);
        first.remove(new long[] {-1}, Tier.GPU, NO_GROUP);
        assertThat(match("A")).containsExactly(0, 0);
    }

    @Test
    void tiersAreKeptApart() {
        first.store(stored("", "AB", Tier.CPU, NO_GROUP));
        first.store(stored("AB", "C", Tier.DISK, NO_GROUP));
        assertThat(match("ABC")).containsExactly(0, 0);
        assertThat(first.offloadedMatch(keysOf("ABCD"), 0, 4)).isEqualTo(3);
        assertThat(first.offloadedMatch(keysOf("ABCD"), 1, 2)).isEqualTo(1);
        assertThat(second.offloadedMatch(keysOf("ABCD"), 0, 4)).isZero();

        first.store(stored("", "A"));
        first.remove(engineHashes("", "A"), Tier.CPU, NO_GROUP);
        assertThat(match("A")).containsExactly(1, 0);
        assertThat(first.offloadedMatch(keysOf("AB"), 0, 2)).isZero();
    }

    @Test
    void aStoreWithoutTokensIsResolvedByEngineHash() {
        first.store(stored("", "AB"));
        StoredBlocks bare =
                new StoredBlocks(engineHashes("", "ABC"), null, new int[0], 0, Tier.CPU, NO_GROUP, null, null, null);
        assertThat(first.store(bare)).isEqualTo(Outcome.ORPHANED);
        first.remove(engineHashes("", "AB"), Tier.GPU, NO_GROUP);
        assertThat(first.offloadedMatch(keysOf("ABC"), 0, 3)).isEqualTo(2);
        assertThat(first.blockSize()).isEqualTo(BLOCK);
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "1, 0"})
    void theLowestGroupIsFollowed(int announcedFirst, int announcedSecond) {
        first.store(stored("", "A", Tier.GPU, announcedFirst));
        first.store(stored("", "A", Tier.GPU, announcedSecond));
        first.remove(engineHashes("", "A"), Tier.GPU, 1);
        assertThat(match("A")).containsExactly(1, 0);
        first.remove(engineHashes("", "A"), Tier.GPU, 0);
        assertThat(match("A")).containsExactly(0, 0);
    }

    @Test
    void partialBlocksDoNotSetTheBlockSize() {
        StoredBlocks partial = StoredBlocks.onGpu(new long[] {5}, null, new int[4], 4);
        first.store(partial);
        first.store(stored("", "A"));
        assertThat(first.store(partial)).isEqualTo(Outcome.IGNORED);
        assertThat(first.blockSize()).isEqualTo(BLOCK);
        assertThat(first.blocks()).isEqualTo(1);

        first.reset();
        first.store(StoredBlocks.onGpu(new long[] {5}, null, new int[2 * BLOCK], 2 * BLOCK));
        assertThat(first.blockSize()).isEqualTo(2 * BLOCK);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -16, 5})
    void aBlockSizeThatDoesNotFitTheTokensIsNotLearned(int blockSize) {
        first.store(StoredBlocks.onGpu(new long[] {1}, null, tokens("A"), blockSize));
        assertThat(first.blockSize()).isZero();
        assertThat(first.blocks()).isZero();
    }

    @Test
    void slotsPastTheArrayAndKeysPastTheCountAreIgnored() {
        first.store(stored("", "ABC"));
        index.addWorker(700).store(stored("", "ABC"));
        int[] matched = new int[1];
        index.match(keysOf("ABC"), 2, matched);
        assertThat(matched).containsExactly(2);
    }

    @Test
    void aWorkerPastItsLimitStartsAgain() {
        WorkerBlocks small = new KvEventIndex(keys, clock::get, MemoryBudget.UNLIMITED, 3).addWorker(0);
        assertThat(small.store(stored("", "ABC"))).isEqualTo(Outcome.INDEXED);
        assertThat(small.store(stored("", "D"))).isEqualTo(Outcome.OVERFLOWED);
        assertThat(small.blocks()).isZero();
        assertThat(small.store(stored("", "D"))).isEqualTo(Outcome.INDEXED);
    }

    @Test
    void tailAgeRunsFromTheLastUseOfWhatWasEvicted() {
        String prompt = "A".repeat(200);
        for (WorkerBlocks worker : List.of(first, second)) {
            worker.store(stored("", prompt));
            assertThat(worker.tailAgeNanos()).isNegative();
        }
        clock.set(70);
        route(second, prompt);
        clock.set(100);
        first.remove(engineHashes("", prompt), Tier.GPU, NO_GROUP);
        second.remove(engineHashes("", prompt), Tier.GPU, NO_GROUP);
        assertThat(first.tailAgeNanos()).isEqualTo(100);
        assertThat(second.tailAgeNanos()).isEqualTo(30);
        clock.set(110);
        assertThat(second.tailAgeNanos()).isEqualTo(40);
        second.clear();
        assertThat(second.tailAgeNanos()).isNegative();
    }

    @Test
    void evenOneEvictionGivesATailAge() {
        first.store(stored("", "A"));
        clock.set(5);
        evict(first, "A");
        assertThat(first.tailAgeNanos()).isEqualTo(5);
    }
}
