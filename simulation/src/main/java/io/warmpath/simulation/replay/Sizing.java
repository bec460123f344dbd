package io.warmpath.simulation.replay;

import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;

/**
 * What a policy can do within the scenario's goals.
 *
 * @param highestLoad on the scenario's workers
 * @param fewestWorkers at the scenario's load; empty if none were found, or if that load cannot be sent
 * @param loadOnFewest what was really sent to that many workers
 * @param canBeSent false if the trace's requests wait for each other too much to reach the scenario's rate
 */
public record Sizing(HighestLoad highestLoad, OptionalInt fewestWorkers, double loadOnFewest, boolean canBeSent) {
    /** A rate counts as sent within this share of it. */
    private static final double LEAST_SENT = 0.9;

    /** On so many times the workers, slow answers no longer hold the requests back. */
    private static final int ROOMY = 4;

    /** The outcome is the scenario's own, which both searches start from. */
    static Sizing search(Scenario scenario, Outcome outcome, Function<Scenario, Outcome> replay) {
        HighestLoad highest = HighestLoad.search(scenario, outcome, replay);
        int workers = scenario.workers().size();
        if (!wasSent(scenario, outcome)) {
            Outcome roomy = replay.apply(scenario.onWorkers(Math.min(scenario.mostWorkers(), ROOMY * workers)));
            if (roomy.meetsGoal() && !wasSent(scenario, roomy)) {
                return new Sizing(highest, OptionalInt.empty(), Double.NaN, false);
            }
        }
        Map<Integer, Double> sent = new HashMap<>();
        OptionalInt fewest = Capacity.fewestWorkers(workers, scenario.mostWorkers(), count -> {
            Scenario resized = scenario.onWorkers(count);
            Outcome result = resized.equals(scenario) ? outcome : replay.apply(resized);
            sent.put(count, result.offered(scenario.load()));
            return result.meetsGoal() && wasSent(scenario, result);
        });
        return new Sizing(highest, fewest, sent.getOrDefault(fewest.orElse(0), Double.NaN), true);
    }

    public static boolean wasSent(Scenario scenario, Outcome outcome) {
        return outcome.offered(scenario.load()) >= LEAST_SENT * scenario.load().amount();
    }
}
