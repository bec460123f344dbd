package io.warmpath.index.approximate;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.Letters;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InFlightIndexTest {
    private record Added(int slot, String prompt, InFlightIndex.Entry entry) {}

    private final BlockHasher keys = new BlockHasher(new Random(1));

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void equalsAListOfPrompts(int seed) {
        Random random = new Random(seed);
        InFlightIndex index = new InFlightIndex(1 << 24);
        List<Added> added = new ArrayList<>();
        for (int step = 0; step < 5000; step++) {
            String prompt = "P".repeat(random.nextInt(20)) + Letters.random(random, 2, 6);
            if (random.nextInt(10 * seed) >= added.size() / 2) {
                int slot = random.nextInt(4);
                int count = random.nextInt(prompt.length() + 1);
                added.add(new Added(
                        slot, prompt.substring(0, count), index.add(slot, Letters.keys(keys, prompt), count)));
            } else {
                InFlightIndex.Entry entry =
                        added.remove(random.nextInt(added.size())).entry();
                entry.remove();
                entry.remove();
            }
            int[] expected = IntStream.range(0, 3)
                    .map(slot -> Letters.match(
                            prompt,
                            p -> added.stream()
                                    .anyMatch(
                                            a -> a.slot() == slot && a.prompt().startsWith(p))))
                    .toArray();
            assertThat(match(index, prompt)).isEqualTo(expected);
            assertThat(Trees.runCount(index.tree)).isLessThanOrEqualTo(2 * added.size());
        }
        added.forEach(each -> each.entry().remove());
        assertThat(Trees.runCount(index.tree)).isZero();
    }

    @Test
    void promptsPastTheLimitAreLeftOutUntilThereIsRoom() {
        InFlightIndex index = new InFlightIndex(BlockRadixTree.RUN_OVERHEAD_KEYS + 10);
        InFlightIndex.Entry fits = index.add(0, Letters.keys(keys, "AB"), 2);
        index.add(1, Letters.keys(keys, "AB"), 2);
        assertThat(match(index, "AB")).containsExactly(2, 0, 0);
        fits.remove();
        index.add(2, Letters.keys(keys, "AB"), 2);
        assertThat(match(index, "AB")).containsExactly(0, 0, 2);
    }

    private int[] match(InFlightIndex index, String prompt) {
        int[] matched = new int[3];
        index.match(Letters.keys(keys, prompt), matched);
        return matched;
    }
}
