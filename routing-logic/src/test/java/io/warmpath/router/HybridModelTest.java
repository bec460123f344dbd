package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Worker;
import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Four workers of a model with Mamba layers, whose state is kept only at some blocks of a prompt. */
class HybridModelTest {
    private static final int BLOCKS = 400;
    private static final int MAMBA = 0;
    private static final int FULL_ATTENTION = 1;

    private final Bench bench = new Bench(false);
    private final List<Worker> workers = bench.add(4, Bench.profile(Mode.EVENTS));
    private final int[] prompt = IntStream.range(0, BLOCKS * Bench.BLOCK + 1).toArray();

    private void cache(Worker worker, long... checkpoints) {
        worker.blocks().storeSparse(checkpoints, MAMBA, Bench.BLOCK, 0);
        worker.blocks()
                .store(new StoredBlocks(
                        LongStream.rangeClosed(1, BLOCKS).toArray(),
                        null,
                        Arrays.copyOf(prompt, BLOCKS * Bench.BLOCK),
                        Bench.BLOCK,
                        Tier.GPU,
                        FULL_ATTENTION,
                        null,
                        null,
                        null));
    }

    private Decision route() {
        Decision decision = bench.router.submit(RouteRequest.ofTokens(prompt)).join();
        decision.placement().close();
        return decision;
    }

    @Test
    void aMatchWithoutACheckpointIsNoHitButIsStillPreferred() {
        cache(workers.get(2));
        for (int i = 0; i < 5; i++) {
            Decision decision = route();
            assertThat(decision.cachedTokens()).isZero();
            assertThat(bench.workerOf(decision)).isEqualTo(workers.get(2));
        }
    }

    @Test
    void theLastCheckpointIsTheHitUntilItIsEvicted() {
        cache(workers.get(0), 100);
        cache(workers.get(1), 50, 300);
        assertThat(route().cachedTokens()).isEqualTo(300 * Bench.BLOCK);
        workers.get(1).blocks().remove(new long[] {300}, Tier.GPU, MAMBA);
        assertThat(route().cachedTokens()).isEqualTo(100 * Bench.BLOCK);
    }
}
