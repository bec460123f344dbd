package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.PrefillQueue;
import io.warmpath.fleet.Worker;
import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Workers that load prompts from CPU memory. */
class OffloadedCacheTest {
    private static final int TOKENS = 8000;
    private static final double SECONDS_PER_TOKEN = 1e-4;

    private final Bench bench = new Bench(true);

    private static int[] prompt(int seed) {
        return new Random(seed).ints(TOKENS + 1, 0, 1000).toArray();
    }

    private static void store(Worker worker, int seed, Tier tier) {
        long[] hashes = new Random(seed).longs(TOKENS / Bench.BLOCK).toArray();
        worker.blocks()
                .store(new StoredBlocks(
                        hashes,
                        null,
                        Arrays.copyOf(prompt(seed), TOKENS),
                        Bench.BLOCK,
                        tier,
                        StoredBlocks.NO_GROUP,
                        null,
                        null,
                        null));
    }

    /** The first token comes after the time of this much prefill. */
    private Decision serve(int seed, double tokensOfTime) {
        Decision decision =
                bench.router.submit(RouteRequest.ofTokens(prompt(seed))).join();
        try (Placement placement = decision.placement()) {
            placement.responded(200);
            bench.pass(Duration.ofNanos((long) (1e9 * SECONDS_PER_TOKEN * (tokensOfTime + PrefillQueue.STEP_TOKENS))));
            placement.firstOutput();
        }
        bench.pass(Duration.ofSeconds(3));
        return decision;
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.05, 0.5, 1})
    void thePriceOfLoadingIsLearnedFromFirstTokens(double price) {
        Worker worker = bench.add(1, Bench.profile(Mode.EVENTS)).get(0);
        store(worker, 0, Tier.GPU);
        store(worker, 1, Tier.CPU);
        for (int i = 0; i < 60; i++) {
            assertThat(serve(1, price * TOKENS).cachedTokens()).isEqualTo(TOKENS);
            serve(100 + i, TOKENS);
        }
        assertThat(worker.loadPrices().of(TOKENS, 0) / TOKENS).isCloseTo(price, within(0.05));
    }

    @Test
    void aCopyOnAGpuBeatsOneInCpuMemoryWhichBeatsNone() {
        List<Worker> workers = bench.add(4, Bench.profile(Mode.EVENTS));
        workers.forEach(worker -> store(worker, 0, Tier.GPU));
        store(workers.get(2), 1, Tier.CPU);
        assertThat(bench.workerOf(serve(1, 0))).isEqualTo(workers.get(2));
        store(workers.get(1), 1, Tier.GPU);
        assertThat(bench.workerOf(serve(1, 0))).isEqualTo(workers.get(1));
    }
}
