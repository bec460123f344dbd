package io.warmpath.simulation.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.warmpath.index.events.Tier;
import io.warmpath.simulation.engine.CacheEvent.Removed;
import io.warmpath.simulation.engine.CacheEvent.Stored;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EngineModelTest {
    /** A prefill costs 1,000 and 10 a token. A decode step costs 100. */
    private static final Timing TIMING = new Timing(1000, 10, 100, 100);

    private final List<CacheEvent> events = new ArrayList<>();
    private final List<Long> tokenTimes = new ArrayList<>();
    private EngineModel engine = engine(8, 16, 100);
    private long now;

    @Test
    void theFirstTokenEndsPrefillAndEachOtherTakesOneStep() {
        run(range(0, 10), 3);

        assertThat(tokenTimes).containsExactly(1100L, 1200L, 1300L);
        assertThat(engine.stats()).isEqualTo(new EngineStats(0, 0, 0, 10, 0, 3));
    }

    @Test
    void aCachedPrefixIsNotComputedAgain() {
        run(range(0, 10), 1);
        now = 0;

        assertThat(run(range(0, 13), 1).cachedTokens()).isEqualTo(8);
        assertThat(now).isEqualTo(1050);
    }

    @Test
    void aWhollyCachedPromptRecomputesItsLastBlockAndStoresItAgain() {
        run(range(0, 8), 1);

        assertThat(run(range(0, 8), 1).cachedTokens()).isEqualTo(4);
        assertThat(stored(1).hashes()).containsExactly(stored(0).hashes()[1]);
        assertThat(stored(1).parent()).isEqualTo(stored(0).hashes()[0]);
    }

    @Test
    void aLongPromptIsPrefilledInChunksBesideADecodingOne() {
        engine = engine(16, 16, 9);
        submit(range(100, 102), 4);
        assertThat(pass()).isEqualTo(1020);
        Sequence longer = submit(range(0, 20), 1);

        assertThat(List.of(pass(), pass())).containsExactly(1180L, 1180L);
        assertThat(longer.producedTokens()).isZero();
        assertThat(pass()).isEqualTo(1140);
        assertThat(engine.hasWork()).isFalse();
    }

    @Test
    void decodingSlowsAsTheCacheFills() {
        engine = new EngineModel(new EngineSpec(4, 8, 16, 100, new Timing(0, 0, 100, 500)), 1);
        submit(range(0, 14), 2);

        assertThat(List.of(pass(), pass())).containsExactly(0L, 400L);
    }

    @Test
    void generatedTokensAreCachedExceptTheLast() {
        engine.submit(new Sequence(range(0, 6), range(6, 12), null, sequence -> {}));
        drain();

        assertThat(stored(1).tokens()).containsExactly(4, 5, 6, 7);
        assertThat(run(range(0, 14), 1).cachedTokens()).isEqualTo(8);
    }

    @Test
    void evictionTakesTheTailOfTheLeastRecentlyUsedPrompt() {
        run(range(0, 13), 1);
        run(range(100, 113), 1);
        run(range(0, 13), 1);
        run(range(200, 213), 1);

        long[] second = stored(1).hashes();
        assertThat(((Removed) events.get(2)).hashes()).containsExactly(second[2], second[1]);
        assertThat(run(range(0, 13), 1).cachedTokens()).isEqualTo(12);
        assertThat(run(range(100, 113), 1).cachedTokens()).isEqualTo(4);
    }

    @Test
    void aRequestWithoutRoomWaitsAndHoldsUpThoseBehindIt() {
        submit(range(0, 16), 9);
        submit(range(100, 117), 1);
        submit(range(200, 201), 1);
        pass();

        assertThat(engine.stats()).isEqualTo(new EngineStats(1, 2, 0.5, 16, 0, 1));
        drain();
        assertThat(tokenTimes).endsWith(1960L, 3140L, 3140L);
    }

    @Test
    void theNewestRequestIsPreemptedWhenOutputFindsNoRoomAndRecomputesWhatItLost() {
        Sequence older = submit(range(0, 16), 6);
        Sequence newer = submit(range(100, 116), 2);
        pass();
        pass();

        assertThat(engine.stats()).isEqualTo(new EngineStats(1, 1, 5 / 8.0, 32, 0, 3));
        while (!older.finished()) {
            pass();
        }
        // The older one took two of its four blocks, so 9 of its 17 tokens are computed again.
        assertThat(pass()).isEqualTo(1090);
        assertThat(newer.finished()).isTrue();
        assertThat(newer.cachedTokens()).isZero();
        assertThat(engine.preemptions()).isEqualTo(1);
    }

    @Test
    void aTokenCostsMoreTheDeeperItLies() {
        engine = new EngineModel(new EngineSpec(4, 8, 16, 100, TIMING.doublingAt(10)), 1);
        submit(range(0, 8), 1);
        assertThat(pass()).isEqualTo(1000 + 8 * (10 + 4));
        submit(range(0, 16), 1);
        assertThat(pass()).isEqualTo(1000 + 8 * (10 + 12));
    }

    @Test
    void aPresetTakesAboutThePublishedTimes() {
        Timing timing = Preset.named("llama-3.1-8b-h100").timing();

        assertThat(timing.prefillNanos(2048, 0) / 1e6).isCloseTo(44, withinPercentage(5));
        assertThat(timing.prefillNanos(2048, 102_400) / 1e6).isCloseTo(211, withinPercentage(5));
        assertThat(timing.decodeNanos(100, 0) / 1e6).isCloseTo(6.2, withinPercentage(5));
    }

    @Test
    void evictedBlocksAreLoadedFromCpuMemoryWhileOthersDecode() {
        engine = new EngineModel(new EngineSpec(4, 8, 16, 100, TIMING, new EngineSpec.Offload(12, 25)), 1);
        run(range(0, 13), 1);
        run(range(100, 131), 1);
        submit(range(200, 201), 9);
        pass();
        Sequence returning = submit(range(0, 13), 1);

        assertThat(List.of(pass(), pass(), pass(), pass())).containsExactly(100L, 100L, 100L, 1110L);
        assertThat(returning.cachedTokens()).isEqualTo(12);
        drain();
        run(range(300, 331), 1);
        run(range(400, 431), 1);
        assertThat(events).anyMatch(event -> event instanceof Removed removed && removed.tier() == Tier.CPU);
        assertThat(run(range(0, 13), 1).cachedTokens()).isZero();
    }

    @Test
    void requestsThatShareAPrefixShareItsBlocks() {
        submit(range(0, 21), 2);
        Sequence second = submit(range(0, 22), 2);

        assertThat(pass()).isEqualTo(1230);
        assertThat(second.cachedTokens()).isEqualTo(20);
        assertThat(engine.stats().kvUsage()).isEqualTo(7 / 8.0);
    }

    @Test
    void noMoreThanMaxSequencesRun() {
        engine = engine(8, 2, 100);
        IntStream.range(0, 3).forEach(i -> submit(range(i, i + 1), 2));
        pass();

        assertThat(engine.stats().running()).isEqualTo(2);
        assertThat(engine.stats().waiting()).isEqualTo(1);
    }

    @Test
    void cancellingFreesBlocksAndKeepsWhatWasComputed() {
        engine = engine(8, 16, 8);
        Sequence running = submit(range(0, 30), 2);
        Sequence waiting = submit(range(100, 110), 1);
        engine.startPass();
        engine.cancel(running);
        engine.cancel(running);
        engine.cancel(waiting);
        engine.finishPass();

        assertThat(tokenTimes).isEmpty();
        assertThat(engine.stats()).isEqualTo(new EngineStats(0, 0, 0, 30, 0, 0));
        assertThat(run(range(0, 31), 1).cachedTokens()).isEqualTo(8);
    }

    @Test
    void hashesDependOnSaltAndSeed() {
        run(range(0, 5), 1);
        engine.submit(new Sequence(range(0, 5), range(0, 1), "tenant", sequence -> {}));
        drain();
        engine = new EngineModel(new EngineSpec(4, 8, 16, 100, TIMING), 2);
        run(range(0, 5), 1);

        assertThat(events).map(event -> ((Stored) event).hashes()[0]).hasSize(3).doesNotHaveDuplicates();
        assertThat(stored(1).salt()).isEqualTo("tenant");
    }

    @Test
    void refusesARequestThatCouldNeverRun() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> submit(range(0, 30), 3))
                .withMessage("33 tokens do not fit a cache of 32");
    }

    @Test
    void eventsStayWithinCapacityAndNoBlockLeaksUnderRandomTraffic() {
        Random random = new Random(1);
        engine = engine(24, 4, 10);
        List<Sequence> sequences = new ArrayList<>();
        for (int step = 0; step < 5000; step++) {
            if (random.nextInt(4) == 0) {
                int first = 100 * random.nextInt(6);
                sequences.add(submit(range(first, first + 1 + random.nextInt(40)), 1 + random.nextInt(9)));
            } else if (random.nextInt(10) == 0 && !sequences.isEmpty()) {
                engine.cancel(sequences.remove(sequences.size() - 1));
            }
            pass();
        }
        drain();

        Map<Long, Integer> copies = new HashMap<>();
        int held = 0;
        for (CacheEvent event : events) {
            int change = event instanceof Stored ? 1 : -1;
            for (long hash : event instanceof Stored stored ? stored.hashes() : ((Removed) event).hashes()) {
                held += change;
                assertThat(copies.merge(hash, change, Integer::sum)).isNotNegative();
            }
            assertThat(held).isLessThanOrEqualTo(24);
        }
        assertThat(sequences).allMatch(Sequence::finished);
        assertThat(run(range(1000, 1095), 1).finished()).isTrue();
    }

    private static EngineModel engine(int blocks, int maxSequences, int batchTokens) {
        return new EngineModel(new EngineSpec(4, blocks, maxSequences, batchTokens, TIMING), 1);
    }

    private static int[] range(int from, int to) {
        return IntStream.range(from, to).toArray();
    }

    private Stored stored(int event) {
        return (Stored) events.get(event);
    }

    private Sequence submit(int[] prompt, int outputTokens) {
        Sequence sequence = new Sequence(prompt, new int[outputTokens], null, unused -> tokenTimes.add(now));
        engine.submit(sequence);
        return sequence;
    }

    private Sequence run(int[] prompt, int outputTokens) {
        Sequence sequence = submit(prompt, outputTokens);
        drain();
        return sequence;
    }

    private long pass() {
        long nanos = engine.startPass();
        now += nanos;
        events.addAll(engine.finishPass());
        return nanos;
    }

    private void drain() {
        for (int passes = 0; engine.hasWork(); passes++) {
            assertThat(passes).as("passes before the engine is idle").isLessThan(100_000);
            pass();
        }
    }
}
