package io.warmpath.simulation.replay;

import java.util.Map;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * What a policy can do within the scenario's goal.
 *
 * @param highestRate on the scenario's workers; see {@link Capacity#highestRate}
 * @param fewestWorkers at the scenario's rate
 * @param withinGoalByRate the share of requests within the goal, at each rate that was tried
 */
public record Sizing(double highestRate, OptionalInt fewestWorkers, SortedMap<Double, Double> withinGoalByRate) {

    /** The outcome is the scenario's own, which both searches start from. */
    static Sizing search(Scenario scenario, Outcome outcome, Function<Scenario, Outcome> replay) {
        SortedMap<Double, Double> shares =
                new TreeMap<>(Map.of(scenario.requestsPerSecond(), outcome.withinGoalShare()));
        Function<Double, Double> shareAt =
                rate -> replay.apply(scenario.atRate(rate)).withinGoalShare();
        double highestRate = Capacity.highestRate(
                scenario.requestsPerSecond(), rate -> shares.computeIfAbsent(rate, shareAt) >= Goal.SHARE);
        OptionalInt fewestWorkers = Capacity.fewestWorkers(scenario.workers().size(), scenario.mostWorkers(), count -> {
            Scenario resized = scenario.onWorkers(count);
            return (resized.equals(scenario) ? outcome : replay.apply(resized)).meetsGoal();
        });
        return new Sizing(highestRate, fewestWorkers, shares);
    }
}
