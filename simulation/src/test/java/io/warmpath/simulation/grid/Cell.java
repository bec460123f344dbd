package io.warmpath.simulation.grid;

import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.WorkerSpec;
import io.warmpath.simulation.trace.TraceFile;
import io.warmpath.simulation.trace.Workload;
import io.warmpath.simulation.workload.GeneratedWorkload;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One row of the grid. In an unequal fleet, every other worker has half the speed and half the cache. */
record Cell(String traffic, int workers, boolean equal, boolean heavy) {
    private static final List<String> TRACES = List.of("conversation", "synthetic");
    private static final Goal SUSTAINED = new Goal(5000, Double.POSITIVE_INFINITY);

    // The default cache in larger blocks, which replay faster.
    private static final int BLOCK_TOKENS = 256;
    private static final int BLOCKS = 2000;

    static List<Cell> all() {
        List<Cell> cells = new ArrayList<>();
        Stream.concat(
                        TRACES.stream(),
                        Arrays.stream(GeneratedWorkload.Kind.values()).map(GeneratedWorkload.Kind::label))
                .forEach(traffic -> {
                    for (int workers : new int[] {4, 64}) {
                        for (boolean equal : new boolean[] {true, false}) {
                            cells.add(new Cell(traffic, workers, equal, false));
                            cells.add(new Cell(traffic, workers, equal, true));
                        }
                    }
                });
        return cells;
    }

    /** What its light and heavy loads have in common. */
    String setting() {
        return traffic + "/" + workers + "/" + (equal ? "equal" : "unequal");
    }

    String name() {
        return setting() + "/" + (heavy ? "heavy" : "light");
    }

    double rate(double sustainedRate) {
        return (heavy ? 0.9 : 0.5) * sustainedRate;
    }

    Scenario scenario(Path traces, double rate, long seed) {
        EngineSpec full = WorkerSpec.DEFAULT.engine().withCache(BLOCK_TOKENS, BLOCKS);
        EngineSpec half = full.withCache(full.blockSize(), full.blocks() / 2)
                .withTiming(full.timing().faster(0.5, 0.5));
        List<WorkerSpec> fleet = IntStream.range(0, workers)
                .mapToObj(i -> new WorkerSpec(equal || i % 2 == 0 ? full : half, Duration.ZERO))
                .toList();
        Workload workload = GeneratedWorkload.Kind.named(traffic)
                .<Workload>map(kind -> new GeneratedWorkload(kind, workers, seed))
                .orElseGet(() -> new TraceFile(traces.resolve(traffic + "_trace.jsonl.gz")));
        return new Scenario(workload, new OfferedLoad.Rate(rate), fleet, SUSTAINED, seed);
    }
}
