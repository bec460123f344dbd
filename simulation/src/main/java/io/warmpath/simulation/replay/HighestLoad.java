package io.warmpath.simulation.replay;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * The most that a fleet was seen to take within the goals.
 *
 * @param amount a rate that was really sent, or a number of agents; 0 if every load missed them
 * @param isEdge false if no load missed them, so that the fleet may take more
 * @param tried by the load that was really sent
 */
public record HighestLoad(double amount, boolean isEdge, SortedMap<Double, Outcome> tried) {
    /** The outcome is the scenario's own, which the search starts from. */
    static HighestLoad search(Scenario scenario, Outcome outcome, Function<Scenario, Outcome> replay) {
        OfferedLoad load = scenario.load();
        Map<OfferedLoad, Outcome> outcomes = new LinkedHashMap<>(Map.of(load, outcome));
        double asked = Capacity.highestRate(
                load.amount(),
                amount -> outcomes.computeIfAbsent(
                                load.nearest(amount), unused -> replay.apply(scenario.atLoad(amount)))
                        .meetsGoal());
        SortedMap<Double, Outcome> tried = new TreeMap<>();
        outcomes.forEach((each, result) -> tried.putIfAbsent(result.offered(each), result));
        double sent = outcomes.entrySet().stream()
                .filter(each -> each.getValue().meetsGoal())
                .mapToDouble(each -> each.getValue().offered(each.getKey()))
                .max()
                .orElse(0);
        return new HighestLoad(sent, Double.isFinite(asked), tried);
    }
}
