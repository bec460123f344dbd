package io.warmpath.stages;

import io.warmpath.api.Placement;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.WorkerSpec;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import io.warmpath.index.events.WorkerBlocks;
import io.warmpath.router.DefaultRouter;
import io.warmpath.router.RouterBuilder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * The index and the choice. Each worker holds 32 prompts of 2,048 tokens, whose first quarter all workers share, and
 * every call takes another of them.
 */
@State(Scope.Benchmark)
public class FleetStages {
    private static final int PROMPT_TOKENS = 2048;
    private static final int PROMPTS_PER_WORKER = 32;
    private static final int BLOCK = 16;
    private static final int PROBES = 256;

    @Param({"10", "100", "500", "1000"})
    public int workers;

    private final RandomGenerator random = new SplittableRandom(1);
    private final int[] shared = random.ints(PROMPT_TOKENS / 4, 0, 150_000).toArray();
    private final DefaultRouter router =
            new RouterBuilder().random(random, new SplittableRandom(2)).build();
    private final Fleet fleet = router.fleet();
    private final List<int[]> probes = new ArrayList<>();
    private List<long[]> probeKeys;
    private List<StoredBlocks> fresh;
    private int calls;

    @Setup
    public void prepare() {
        for (int i = 0; i < workers; i++) {
            router.addWorker(WorkerSpec.of("worker-" + i + ":8000", "m").withCache(BLOCK, 1 << 16));
            Worker worker = fleet.workers().get(i);
            for (int held = 0; held < PROMPTS_PER_WORKER; held++) {
                StoredBlocks prompt = prompt();
                worker.blocks().store(prompt);
                probes.add(prompt.tokens());
            }
        }
        Collections.shuffle(probes, new Random(1));
        probes.subList(PROBES, probes.size()).clear();
        probeKeys = probes.stream()
                .map(ids -> fleet.hasher().ofTokens(ids, ids.length, BLOCK, null, null))
                .toList();
        fresh = Stream.generate(this::prompt).limit(PROBES).toList();
    }

    private StoredBlocks prompt() {
        int[] ids = IntStream.concat(IntStream.of(shared), random.ints(PROMPT_TOKENS - shared.length, 0, 150_000))
                .toArray();
        return StoredBlocks.onGpu(
                fleet.hasher().ofTokens(ids, ids.length, BLOCK, null, "the engine's own"), null, ids, BLOCK);
    }

    @TearDown
    public void stop() {
        router.close();
    }

    @Benchmark
    public int[] lookUp() {
        long[] keys = probeKeys.get(calls++ % PROBES);
        int[] matched = new int[workers];
        fleet.events().match(keys, keys.length, matched);
        return matched;
    }

    /** One store and one removal. */
    @Benchmark
    public void applyEvents() {
        StoredBlocks prompt = fresh.get(calls++ % PROBES);
        WorkerBlocks blocks = fleet.workers().get(calls % workers).blocks();
        blocks.store(prompt);
        blocks.remove(prompt.engineHashes(), Tier.GPU, StoredBlocks.NO_GROUP);
    }

    /** Hashing, the look-up, the choice, the reservation and its end. */
    @Benchmark
    public void select() {
        try (Placement placement = router.submit(RouteRequest.ofTokens(probes.get(calls++ % PROBES)))
                .join()
                .placement()) {
            placement.responded(200);
        }
    }
}
