package io.warmpath.simulation.report;

import io.warmpath.simulation.replay.Capacity;
import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Comparison.Result;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.Outcome;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.Sizing;
import io.warmpath.simulation.replay.Split;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** Figures with a row for each policy, as the terminal and the page both show them. The first row is the heading. */
record Table(String title, List<List<String>> rows) {
    private record Column(String heading, Function<Result, String> cell) {}

    static List<Table> of(Comparison comparison) {
        List<Result> results = comparison.results();
        List<Table> tables = new ArrayList<>(List.of(latencies(comparison.scenario(), results)));
        if (results.stream().anyMatch(result -> !result.outcome().byClass().isEmpty())) {
            tables.add(classes(results));
        }
        if (comparison.scenario().goal().isStated()) {
            tables.add(sizings(comparison.scenario(), results));
        }
        if (!comparison.splits().isEmpty()) {
            tables.add(splits(comparison));
        }
        return tables;
    }

    private static Table latencies(Scenario scenario, List<Result> results) {
        return of(
                "Times in ms",
                results,
                measured("Cached", outcome -> Figures.percent(outcome.cachedShare())),
                measured("Pooled", outcome -> Figures.percent(outcome.pooledShare())),
                number("First token", outcome -> outcome.firstToken().mean()),
                number("p50", outcome -> outcome.firstToken().quantile(0.5)),
                number("p90", outcome -> outcome.firstToken().quantile(0.9)),
                number("p99", outcome -> outcome.firstToken().quantile(0.99)),
                number("Longest", Outcome::longestWaitMillis),
                number("Per token", outcome -> outcome.perToken().mean()),
                number("Total", outcome -> outcome.total().mean()),
                measured("Busiest", outcome -> Figures.times(outcome.imbalance())),
                scenario.isClosedLoop()
                        ? number("Turns/s", Outcome::turnsPerSecond)
                        : number("Sent/s", Outcome::sentPerSecond));
    }

    private static Table classes(List<Result> results) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("Policy and class", "Served", "Rejected", "Uncached tokens", "Queued", "First token", "p99"));
        for (Result result : results) {
            if (!result.outcome().overloaded()) {
                result.outcome()
                        .byClass()
                        .forEach((name, figures) -> rows.add(List.of(
                                result.policy().label() + " " + Figures.plain(name),
                                Figures.number((double) figures.firstToken().count()),
                                Figures.number((double) figures.rejected()),
                                Figures.number((double) figures.uncachedTokens()),
                                Figures.number(figures.queued().mean()),
                                Figures.number(figures.firstToken().mean()),
                                Figures.number(figures.firstToken().quantile(0.99)))));
            }
        }
        return new Table("By class, with times in ms", rows);
    }

    private static Table sizings(Scenario scenario, List<Result> results) {
        Goal goal = scenario.goal();
        String perToken = Double.isFinite(goal.perTokenMillis())
                ? ", then one every " + Figures.number(goal.perTokenMillis()) + " ms"
                : "";
        return of(
                "Goal: 9 requests in 10 get a first token within " + Figures.number(goal.firstTokenMillis()) + " ms"
                        + perToken,
                results,
                measured("Within goal", outcome -> Figures.percent(outcome.withinGoalShare())),
                sized(
                        (scenario.isClosedLoop() ? "Most agents on " : "Highest rate on ")
                                + Figures.count(scenario.workers().size(), "worker"),
                        sizing -> highestLoad(scenario, sizing.highestLoad())),
                sized(
                        "Workers needed " + (scenario.isClosedLoop() ? "for " : "at ")
                                + load(scenario, scenario.load().amount()),
                        Table::workersNeeded));
    }

    private static Table splits(Comparison comparison) {
        Scenario scenario = comparison.scenario();
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(
                "Prefill + decode",
                "Sent to prefill",
                "First token",
                "Per token",
                "Within goal",
                scenario.isClosedLoop() ? "Most agents" : "Highest rate"));
        for (Split split : comparison.splits()) {
            Outcome outcome = split.outcome();
            List<String> row = new ArrayList<>(
                    List.of(split.prefillers() + " + " + (scenario.workers().size() - split.prefillers())));
            row.addAll(
                    outcome.overloaded()
                            ? Collections.nCopies(4, "-")
                            : List.of(
                                    Figures.percent(outcome.remotePrefillShare()),
                                    Figures.number(outcome.firstToken().mean()),
                                    Figures.number(outcome.perToken().mean()),
                                    Figures.percent(outcome.withinGoalShare())));
            row.add(highestLoad(scenario, split.highestLoad()));
            rows.add(row);
        }
        return new Table(
                "Splits of the same workers, under "
                        + comparison.results().get(0).policy().label(),
                rows);
    }

    static String highestLoad(Scenario scenario, double highest) {
        if (Double.isInfinite(highest)) {
            OfferedLoad most = scenario.load().nearest(scenario.load().amount() * Capacity.RATE_RANGE);
            return "over " + load(scenario, most.amount());
        }
        return highest == 0 ? "none found" : load(scenario, highest);
    }

    private static String load(Scenario scenario, double amount) {
        return Figures.number(amount) + (scenario.isClosedLoop() ? "" : "/s");
    }

    private static String workersNeeded(Sizing sizing) {
        return sizing.fewestWorkers().isPresent()
                ? Figures.number(sizing.fewestWorkers().getAsInt())
                : "none found";
    }

    private static Column measured(String heading, Function<Outcome, String> cell) {
        return new Column(heading, result -> result.outcome().overloaded() ? "-" : cell.apply(result.outcome()));
    }

    private static Column number(String heading, ToDoubleFunction<Outcome> figure) {
        return measured(heading, outcome -> Figures.number(figure.applyAsDouble(outcome)));
    }

    private static Column sized(String heading, Function<Sizing, String> cell) {
        return new Column(heading, result -> cell.apply(Objects.requireNonNull(result.sizing())));
    }

    private static Table of(String title, List<Result> results, Column... figures) {
        List<Column> columns = new ArrayList<>(List.of(figures));
        columns.add(0, new Column("Policy", result -> result.policy().label()));
        List<List<String>> rows = new ArrayList<>();
        rows.add(columns.stream().map(Column::heading).toList());
        results.forEach(result -> rows.add(
                columns.stream().map(column -> column.cell().apply(result)).toList()));
        return new Table(title, rows);
    }
}
