package io.warmpath.simulation.grid;

import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.WorkerGroup;
import io.warmpath.simulation.replay.WorkerSpec;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A closed loop of real agent sessions, with as many agents as the fleet's caches suggest. */
record SessionCell(Variant variant, String preset, int workers, boolean equal, Pressure pressure) implements Cell {
    enum Variant {
        /** One opening for all sessions, and pauses cut to a minute. */
        SHARED(1),
        /** The same, but each session has an opening of its own. */
        PRIVATE(1),
        /** One opening, and the pauses as recorded. Most agents are then away, so it takes more of them. */
        PAUSED(2.5);

        private final double agentsFactor;

        Variant(double agentsFactor) {
            this.agentsFactor = agentsFactor;
        }
    }

    /** The mean prompt has about 65,000 tokens. */
    enum Pressure {
        ROOMY(90_000),
        FULL(70_000),
        OVERFULL(55_000);

        private final int cacheTokensPerAgent;

        Pressure(int cacheTokensPerAgent) {
            this.cacheTokensPerAgent = cacheTokensPerAgent;
        }
    }

    static List<SessionCell> all() {
        return Stream.of(
                        atEachPressure(Variant.SHARED, "qwen3-32b-2xh100", 4, true),
                        atEachPressure(Variant.SHARED, "qwen3-30b-a3b-h200", 4, false),
                        atEachPressure(Variant.SHARED, "llama-3.1-70b-4xh200", 2, true),
                        atEachPressure(Variant.PRIVATE, "generic", 4, true),
                        atEachPressure(Variant.PRIVATE, "qwen3-32b-2xh100", 8, true),
                        atEachPressure(Variant.PAUSED, "qwen3-32b-2xh100", 4, true))
                .flatMap(List::stream)
                .toList();
    }

    private static List<SessionCell> atEachPressure(Variant variant, String preset, int workers, boolean equal) {
        return Stream.of(Pressure.values())
                .map(pressure -> new SessionCell(variant, preset, workers, equal, pressure))
                .toList();
    }

    @Override
    public String name() {
        return "sessions-%s/%s/%d/%s/%s"
                .formatted(variant, preset, workers, equal ? "equal" : "unequal", pressure)
                .toLowerCase(Locale.ROOT);
    }

    @Override
    public Scenario scenario(GridFiles files, long seed) {
        List<WorkerSpec> fleet = Cell.fleet(
                WorkerGroup.parse("1,block=512,preset=" + preset).get(0).engine(), workers, equal);
        long cacheTokens = fleet.stream()
                .mapToLong(worker -> worker.engine().contextTokens())
                .sum();
        int agents = (int) Math.round(variant.agentsFactor * (double) cacheTokens / pressure.cacheTokensPerAgent);
        return new Scenario(files.sessions(variant), new OfferedLoad.AgentCount(agents), fleet, List.of(), seed);
    }
}
