package io.warmpath.simulation.grid;

import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.replay.Capacity;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.Replay;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.WorkerGroup;
import io.warmpath.simulation.trace.Workload;
import io.warmpath.simulation.workload.GeneratedWorkload;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** An open loop on generic workers, at a share of the rate that they sustain. */
record RateCell(String traffic, int workers, boolean equal, boolean heavy) implements Cell {
    private static final List<String> TRACES = List.of("conversation", "synthetic");
    private static final Goal SUSTAINED = new Goal(5000, Double.POSITIVE_INFINITY);

    static List<RateCell> all() {
        List<RateCell> cells = new ArrayList<>();
        for (int workers : new int[] {4, 64}) {
            Stream.concat(
                            TRACES.stream(),
                            Arrays.stream(GeneratedWorkload.Kind.values()).map(GeneratedWorkload.Kind::label))
                    .forEach(traffic -> {
                        for (boolean equal : new boolean[] {true, false}) {
                            cells.add(new RateCell(traffic, workers, equal, false));
                            cells.add(new RateCell(traffic, workers, equal, true));
                        }
                    });
        }
        return cells;
    }

    /** What its light and heavy loads have in common. */
    private String setting() {
        return traffic + "/" + workers + "/" + (equal ? "equal" : "unequal");
    }

    @Override
    public String name() {
        return setting() + "/" + (heavy ? "heavy" : "light");
    }

    @Override
    public Scenario scenario(GridFiles files, long seed) {
        double sustained = Double.parseDouble(files.rates.get(setting(), () -> findSustainedRate(files)));
        return at((heavy ? 0.9 : 0.5) * sustained, files, seed);
    }

    /** The highest rate at which lmetric gives nine requests in ten their first token within 5 seconds. */
    private String findSustainedRate(GridFiles files) {
        double rate = Capacity.highestRate(
                2.0 * workers,
                tried -> Replay.run(at(tried, files, 1), PolicyName.LMETRIC, () -> {})
                        .meetsGoal());
        return String.format(Locale.ROOT, "%.2f", rate);
    }

    private Scenario at(double rate, GridFiles files, long seed) {
        // Larger blocks replay faster.
        EngineSpec engine = WorkerGroup.parse("1,block=256").get(0).engine();
        Workload workload = GeneratedWorkload.Kind.named(traffic)
                .<Workload>map(kind -> new GeneratedWorkload(kind, workers, seed))
                .orElseGet(() -> files.mooncake(traffic));
        return new Scenario(
                workload, new OfferedLoad.Rate(rate), Cell.fleet(engine, workers, equal), List.of(SUSTAINED), seed);
    }
}
