package io.warmpath.simulation.report;

import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Comparison.Result;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.HighestLoad;
import io.warmpath.simulation.replay.Outcome;
import io.warmpath.simulation.replay.RecordingFit;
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
        List<Table> tables = new ArrayList<>();
        if (!comparison.scenario().goals().isEmpty()) {
            tables.add(sizings(comparison.scenario(), results));
        }
        tables.add(latencies(comparison.scenario(), results));
        if (results.stream().anyMatch(result -> !result.outcome().byClass().isEmpty())) {
            tables.add(classes(results));
        }

        if (!comparison.splits().isEmpty()) {
            tables.add(splits(comparison));
        }
        if (comparison.fit() != null) {
            tables.add(closeness(comparison.fit()));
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
                                result.label() + " " + Figures.plain(name),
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
        List<Goal> goals = scenario.goals();
        List<Column> columns = new ArrayList<>();
        List<String> titles = new ArrayList<>();
        for (Goal goal : goals) {
            String number = goals.size() == 1 ? "" : " " + (titles.size() + 1);
            titles.add("Goal" + number + ": " + Summary.goal(goal));
            columns.add(measured("Within goal" + number, outcome -> Figures.percent(outcome.shareWithin(goal))));
        }
        columns.add(sized(
                (scenario.isClosedLoop() ? "Most agents on " : "Highest rate on ")
                        + Figures.count(scenario.workers().size(), "worker"),
                sizing -> highestLoad(scenario, sizing.highestLoad())));
        columns.add(sized(
                "Workers needed " + (scenario.isClosedLoop() ? "for " : "at ")
                        + load(scenario, scenario.load().amount()),
                Table::workersNeeded));
        return of(String.join(". ", titles), results, columns.toArray(Column[]::new));
    }

    private static Table closeness(RecordingFit fit) {
        return new Table(
                "How close the simulation comes under %s, with mean times in ms of %s that it was not fitted to"
                        .formatted(fit.policy().label(), Figures.count(fit.samples(), "watched response")),
                List.of(
                        List.of("", "Cached", "First token", "Total"),
                        row("Recorded", fit.recorded()),
                        row("Replayed", fit.replayed())));
    }

    private static List<String> row(String name, RecordingFit.Measures measures) {
        return List.of(
                name,
                Figures.percent(measures.cachedShare()),
                Figures.number(measures.firstTokenMillis()),
                Figures.number(measures.totalMillis()));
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
                                    Figures.percent(
                                            outcome.shareWithin(scenario.goals().get(0)))));
            row.add(highestLoad(scenario, split.highestLoad()));
            rows.add(row);
        }
        return new Table(
                "Splits of the same workers, under "
                        + comparison.results().get(0).label(),
                rows);
    }

    static String highestLoad(Scenario scenario, HighestLoad highest) {
        return highest.amount() == 0
                ? "none found"
                : (highest.isEdge() ? "" : "at least ") + load(scenario, highest.amount());
    }

    private static String load(Scenario scenario, double amount) {
        return Figures.number(amount) + (scenario.isClosedLoop() ? "" : "/s");
    }

    private static String workersNeeded(Sizing sizing) {
        return sizing.fewestWorkers().isPresent()
                ? Figures.number(sizing.fewestWorkers().getAsInt())
                : sizing.canBeSent() ? "none found" : "rate not sent";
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
        columns.add(0, new Column("Policy", result -> result.label()));
        List<List<String>> rows = new ArrayList<>();
        rows.add(columns.stream().map(Column::heading).toList());
        results.forEach(result -> rows.add(
                columns.stream().map(column -> column.cell().apply(result)).toList()));
        return new Table(title, rows);
    }
}
