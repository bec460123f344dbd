package io.warmpath.simulation.grid;

import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.WorkerSpec;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One row of the grid: some traffic on some fleet, at one load. */
sealed interface Cell permits RateCell, SessionCell {
    static List<Cell> all() {
        return Stream.<Cell>concat(SessionCell.all().stream(), RateCell.all().stream())
                .toList();
    }

    String name();

    Scenario scenario(GridFiles files, long seed);

    /** In an unequal fleet, every other worker has half the speed and half the cache. */
    static List<WorkerSpec> fleet(EngineSpec full, int workers, boolean equal) {
        EngineSpec half = full.withCache(full.blockSize(), full.blocks() / 2)
                .withTiming(full.timing().faster(0.5, 0.5));
        return IntStream.range(0, workers)
                .mapToObj(i -> new WorkerSpec(equal || i % 2 == 0 ? full : half, Duration.ZERO))
                .toList();
    }
}
