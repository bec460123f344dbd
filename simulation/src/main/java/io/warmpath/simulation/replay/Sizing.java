package io.warmpath.simulation.replay;

import java.util.Map;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * What a policy can do within the scenario's goal.
 *
 * @param highestLoad the rate or the number of agents, on the scenario's workers; see {@link Capacity#highestRate}
 * @param fewestWorkers at the scenario's load
 * @param withinGoalByLoad the share of requests within the goal, at each load that was tried
 */
public record Sizing(double highestLoad, OptionalInt fewestWorkers, SortedMap<Double, Double> withinGoalByLoad) {
    /** The outcome is the scenario's own, which both searches start from. */
    static Sizing search(Scenario scenario, Outcome outcome, Function<Scenario, Outcome> replay) {
        SortedMap<Double, Double> shares = withinGoal(scenario, outcome);
        double highest = highestLoad(scenario, shares, replay);
        OptionalInt fewestWorkers = Capacity.fewestWorkers(scenario.workers().size(), scenario.mostWorkers(), count -> {
            Scenario resized = scenario.onWorkers(count);
            return (resized.equals(scenario) ? outcome : replay.apply(resized)).meetsGoal();
        });
        return new Sizing(highest, fewestWorkers, shares);
    }

    static SortedMap<Double, Double> withinGoal(Scenario scenario, Outcome outcome) {
        return new TreeMap<>(Map.of(scenario.load().amount(), outcome.withinGoalShare()));
    }

    /** Adds each load that it tries to {@code shares}. */
    static double highestLoad(Scenario scenario, SortedMap<Double, Double> shares, Function<Scenario, Outcome> replay) {
        OfferedLoad load = scenario.load();
        Function<Double, Double> shareAt =
                amount -> replay.apply(scenario.atLoad(amount)).withinGoalShare();
        double highest = Capacity.highestRate(
                load.amount(),
                amount -> shares.computeIfAbsent(load.nearest(amount).amount(), shareAt) >= Goal.SHARE);
        return highest > 0 && Double.isFinite(highest) ? load.nearest(highest).amount() : highest;
    }
}
