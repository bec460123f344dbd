package io.warmpath.simulation.report;

import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Comparison.Result;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.Outcome;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.report.Plot.Bar;
import io.warmpath.simulation.report.Plot.Line;
import io.warmpath.simulation.report.Plot.Point;
import java.util.ArrayList;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The plots of a comparison, each a captioned figure. */
final class Plots {
    private Plots() {}

    static List<String> of(Comparison comparison) {
        List<Result> finished = comparison.results().stream()
                .filter(result -> !result.outcome().overloaded())
                .toList();
        List<String> figures = new ArrayList<>();
        if (!finished.isEmpty()) {
            figures.add(bars(
                    "Cache hits",
                    "The line is a pooled cache's.",
                    "% of prompt tokens",
                    finished,
                    outcome -> 100 * outcome.cachedShare(),
                    outcome -> 100 * outcome.pooledShare()));
            figures.add(firstToken(finished));
            figures.add(bars(
                    "Balance",
                    "The bar is the busiest worker, and the line is the least busy.",
                    "requests",
                    finished,
                    outcome -> (double) Collections.max(outcome.requestsByWorker()),
                    outcome -> (double) Collections.min(outcome.requestsByWorker())));
            if (finished.stream().allMatch(result -> result.outcome().perToken().count() > 0)) {
                figures.add(bars(
                        "Time per token",
                        "The bar is the mean, and the line is p90.",
                        "ms",
                        finished,
                        outcome -> outcome.perToken().mean(),
                        outcome -> outcome.perToken().quantile(0.9)));
            }
        }
        comparison
                .scenario()
                .goals()
                .forEach(goal -> figures.add(goal(goal, comparison.scenario(), comparison.results())));
        return figures;
    }

    private static String firstToken(List<Result> results) {
        return lines(
                "Time to first token",
                "Further left is sooner.",
                "ms",
                Double.NaN,
                results,
                result -> IntStream.range(1, 100)
                        .mapToObj(percent ->
                                new Point(result.outcome().firstToken().quantile(percent / 100.0), percent))
                        .toList());
    }

    private static String goal(Goal goal, Scenario scenario, List<Result> results) {
        return lines(
                "Requests within the goal",
                "The dashed line is the goal: " + Figures.escaped(Summary.goal(goal)) + ".",
                scenario.isClosedLoop() ? "agents" : "requests sent a second",
                100 * goal.share(),
                results,
                result -> Objects.requireNonNull(result.sizing()).highestLoad().tried().entrySet().stream()
                        .map(tried ->
                                new Point(tried.getKey(), 100 * tried.getValue().shareWithin(goal)))
                        .toList());
    }

    private static String bars(
            String title,
            String caption,
            String unit,
            List<Result> results,
            ToDoubleFunction<Outcome> value,
            ToDoubleFunction<Outcome> mark) {
        List<Bar> bars = results.stream()
                .map(result -> new Bar(
                        result.label(), value.applyAsDouble(result.outcome()), mark.applyAsDouble(result.outcome())))
                .toList();
        return figure(title, caption, Plot.bars(title, unit, bars));
    }

    private static String lines(
            String title,
            String caption,
            String across,
            double level,
            List<Result> results,
            Function<Result, List<Point>> points) {
        List<Line> lines = results.stream()
                .map(result -> new Line(result.label(), points.apply(result)))
                .toList();
        DoubleSummaryStatistics range = lines.stream()
                .flatMap(line -> line.points().stream())
                .mapToDouble(Point::x)
                .summaryStatistics();
        String key = results.stream()
                .map(result -> "<li><i class=\"%1$s\"></i>%1$s</li>".formatted(result.label()))
                .collect(Collectors.joining("", "<ul class=\"key\">", "</ul>"));
        return figure(
                title,
                caption,
                Plot.lines(
                                title,
                                Axis.logarithmic(across, range.getMin(), range.getMax()),
                                Axis.linear("% of requests", 100),
                                lines,
                                level)
                        + key);
    }

    private static String figure(String title, String caption, String body) {
        return "<figure><figcaption><b>" + title + ".</b> " + caption + "</figcaption>" + body + "</figure>";
    }
}
