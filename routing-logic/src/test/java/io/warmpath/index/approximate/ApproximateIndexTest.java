package io.warmpath.index.approximate;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.Letters;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ApproximateIndexTest {
    private final BlockHasher keys = new BlockHasher(new Random(1));
    private ApproximateIndex index = new ApproximateIndex(1 << 24);

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void equalsAnLruCacheOfPrefixes(int seed) {
        Random random = new Random(seed);
        List<Map<String, Integer>> usedAt =
                List.of(new LinkedHashMap<>(), new LinkedHashMap<>(), new LinkedHashMap<>());

        for (int now = 0; now < 6000; now++) {
            String prompt = "P".repeat(random.nextInt(20)) + Letters.random(random, 2, 12);
            assertThat(match(prompt))
                    .isEqualTo(usedAt.stream()
                            .mapToInt(cache -> Letters.match(prompt, cache::containsKey))
                            .toArray());

            int slot = random.nextInt(3);
            Map<String, Integer> cache = usedAt.get(slot);
            if (random.nextInt(200) == 0) {
                index.forget(slot);
                cache.clear();
            }
            int capacity = 15 * seed * (slot + 1) + random.nextInt(5);
            index.record(slot, Letters.keys(keys, prompt), capacity);
            for (int end = prompt.length(); end > 0; end--) {
                cache.remove(prompt.substring(0, end));
                cache.put(prompt.substring(0, end), now);
            }
            while (cache.size() > capacity) {
                cache.remove(cache.keySet().iterator().next());
            }
            assertThat(index.keysHeldBy(slot)).isEqualTo(cache.size());
        }
        IntStream.range(0, 3).forEach(index::forget);
        assertThat(Trees.runCount(index.tree)).isZero();
    }

    @Test
    void aPromptLosesItsTailBeforeItsHead() {
        record(0, "ABCD", 6);
        record(0, "WXYZ", 6);
        assertThat(match("ABCD")).containsExactly(2, 0, 0);
    }

    @Test
    void aHotPrefixDoesNotCreditAWorkerThatEvictedIt() {
        record(0, "AB", 2);
        record(1, "AB", 2);
        record(0, "XY", 2);
        record(1, "AB", 2);
        assertThat(match("AB")).containsExactly(0, 2, 0);
    }

    @Test
    void aSecondWorkerIsCreditedWithThePrefixItComputed() {
        record(0, "AB", 9);
        record(1, "ABC", 9);
        record(2, "", 9);
        assertThat(match("ABC")).containsExactly(2, 3, 0);
        assertThat(match("BA")).containsExactly(0, 0, 0);
    }

    @Test
    void aGrowingConversationStaysOneRun() {
        IntStream.range(1, 100).forEach(turns -> record(0, "T".repeat(turns), 1000));
        assertThat(Trees.runCount(index.tree)).isEqualTo(1);
    }

    @Test
    void pastTheFleetsLimitTheLargestWorkerForgets() {
        index = new ApproximateIndex(2 * BlockRadixTree.RUN_OVERHEAD_KEYS + 100);
        record(0, "A".repeat(90), Integer.MAX_VALUE);
        record(1, "B".repeat(30), Integer.MAX_VALUE);
        assertThat(match("A".repeat(90))).containsExactly(70, 0, 0);
        assertThat(match("B".repeat(30))).containsExactly(0, 30, 0);
    }

    private void record(int slot, String prompt, int capacity) {
        index.record(slot, Letters.keys(keys, prompt), capacity);
    }

    private int[] match(String prompt) {
        int[] matched = new int[3];
        index.match(Letters.keys(keys, prompt), matched);
        return matched;
    }
}
