package io.warmpath.gain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.warmpath.hashing.PromptBlocks;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BalancedCachesTest {
    private static final int BLOCK = 16;

    /** Every block of every worker, evicted as an engine would. */
    private static final class WholeCache {
        final Map<Long, Boolean> blocks = new LinkedHashMap<>(16, 0.75f, true);

        int serve(PromptBlocks prompt, int capacityTokens) {
            int found = (int)
                    Arrays.stream(prompt.keys()).takeWhile(blocks::containsKey).count();
            for (int i = prompt.keys().length - 1; i >= 0; i--) {
                blocks.put(prompt.keys()[i], true);
            }
            while (blocks.size() > capacityTokens / BLOCK) {
                blocks.remove(blocks.keySet().iterator().next());
            }
            return prompt.cachedTokens(found);
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 60000", "4, 100000", "8, 600000", "20, 50000"})
    void itIsWithinTwoPointsOfKeepingEveryBlockOfEveryWorker(int workers, int capacityTokens) {
        Random random = new Random(workers);
        List<long[]> openings =
                Stream.generate(() -> random.longs(100).toArray()).limit(3).toList();
        long[][] conversations = new long[30][0];
        List<WholeCache> whole = Stream.generate(WholeCache::new).limit(workers).toList();
        BalancedCaches sampled = new BalancedCaches();
        double[] promptTokens = new double[2];
        double[] cachedTokens = new double[2];
        for (int i = 0; i < 6000; i++) {
            int turn = random.nextInt(conversations.length);
            long[] start = conversations[turn].length == 0 || random.nextInt(15) == 0
                    ? openings.get(random.nextInt(3))
                    : conversations[turn];
            long[] keys = LongStream.concat(Arrays.stream(start), random.longs(1 + random.nextInt(40)))
                    .toArray();
            conversations[turn] = keys;
            PromptBlocks prompt =
                    new PromptBlocks(keys, keys.length, BLOCK, keys.length, keys.length * BLOCK + 1, 0, null);
            promptTokens[0] += prompt.promptTokens();
            cachedTokens[0] += whole.get(i % workers).serve(prompt, capacityTokens);
            BalancedCaches.Hit hit = sampled.serve(prompt, workers, worker -> capacityTokens);
            if (hit != null) {
                promptTokens[1] += hit.weight() * prompt.promptTokens();
                cachedTokens[1] += hit.weight() * hit.cachedTokens();
            }
        }

        assertThat(cachedTokens[0] / promptTokens[0]).isBetween(0.2, 0.9);
        assertThat(cachedTokens[1] / promptTokens[1]).isCloseTo(cachedTokens[0] / promptTokens[0], within(0.02));
        assertThat(promptTokens[1] / promptTokens[0]).isCloseTo(1, within(0.03));
    }
}
