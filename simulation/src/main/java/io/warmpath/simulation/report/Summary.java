package io.warmpath.simulation.report;

import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Comparison.Result;
import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.Replay;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.Split;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** What a comparison was and what it found, in sentences. */
final class Summary {
    static final List<String> LEGEND = List.of(
            "Cached: prompt tokens found in a cache. Pooled: what one cache of the fleet's whole size finds.",
            "First token, Per token and Total are means. Busiest: one worker's requests over the mean.");

    /** Above the precision of the search. */
    private static final double WORTH_SPLITTING = 1.05;

    private Summary() {}

    static String setting(Scenario scenario) {
        return "%s: %s %s, on %s. The first quarter is warm-up."
                .formatted(
                        Figures.plain(scenario.workload().name()),
                        Figures.count(scenario.requests(), "request"),
                        scenario.load() instanceof OfferedLoad.AgentCount count
                                ? "from " + Figures.count(count.agents(), "agent")
                                : "at " + Figures.number(scenario.load().amount()) + " a second",
                        Figures.count(scenario.workers().size(), "simulated worker")
                                + (scenario.prefillers() == 0
                                        ? ""
                                        : ", " + scenario.prefillers() + " of them for prefill"));
    }

    static List<String> findings(Comparison comparison) {
        List<String> findings = new ArrayList<>();
        List<Result> results = comparison.results();
        for (Result ours : results) {
            if (ours.policy().equals(PolicyName.WARMPATH)) {
                yardsticks(results).forEach(other -> findings.addAll(gain(ours, other)));
            }
        }
        if (!comparison.splits().isEmpty()) {
            findings.add(adviceOnSplits(comparison));
        }
        List<String> overloaded = results.stream()
                .filter(result -> result.outcome().overloaded())
                .map(result -> result.policy().label())
                .toList();
        if (!overloaded.isEmpty()) {
            findings.add("Overloaded, and stopped at %s for each worker: %s."
                    .formatted(
                            Figures.count(Replay.MAX_OPEN_PER_WORKER, "open request"), String.join(", ", overloaded)));
        }
        List<String> failing = results.stream()
                .filter(result -> result.outcome().failed() > 0)
                .map(result -> result.policy().label() + " "
                        + Figures.number((double) result.outcome().failed()))
                .toList();
        if (!failing.isEmpty()) {
            findings.add("Requests that failed, which are not sent again and miss any goal: "
                    + String.join(", ", failing) + ".");
        }
        long tooLong = results.stream()
                .mapToLong(result -> result.outcome().tooLong())
                .max()
                .orElse(0);
        if (tooLong > 0) {
            findings.add(
                    "Left out as longer than the smallest worker's cache: " + Figures.count(tooLong, "request") + ".");
        }
        if (results.stream().anyMatch(result -> result.outcome().rejected() > 0)) {
            findings.add(
                    "Times are those of the requests that were served. Rejected ones are not sent again, and miss any goal.");
        }
        if (!comparison.scenario().goal().isStated()) {
            findings.add("Add --goal MS to find each policy's %s, and the workers it needs."
                    .formatted(comparison.scenario().isClosedLoop() ? "most agents" : "highest rate"));
        }
        return findings;
    }

    private static String adviceOnSplits(Comparison comparison) {
        Scenario scenario = comparison.scenario();
        Split whole = comparison.splits().get(0);
        Split best = Collections.max(comparison.splits(), Comparator.comparingDouble(Split::highestLoad));
        if (best.highestLoad() <= WORTH_SPLITTING * whole.highestLoad()) {
            return "Do not split this fleet: no split meets the goal at over 5% more load.";
        }
        return "Split this fleet into %d for prefill and %d for decode. The highest load within the goal is then %s, against %s unsplit."
                .formatted(
                        best.prefillers(),
                        scenario.workers().size() - best.prefillers(),
                        Table.highestLoad(scenario, best.highestLoad()),
                        Table.highestLoad(scenario, whole.highestLoad()));
    }

    /** Round-robin, which is what a fleet has without a router, and the other policy with the soonest first tokens. */
    private static List<Result> yardsticks(List<Result> results) {
        Optional<Result> best = results.stream()
                .filter(result -> !result.policy().equals(PolicyName.WARMPATH)
                        && !result.outcome().overloaded())
                .min(Comparator.comparingDouble(
                        result -> result.outcome().firstToken().mean()));
        return Stream.concat(
                        results.stream().filter(result -> result.policy().equals(PolicyName.ROUND_ROBIN)),
                        best.stream())
                .distinct()
                .toList();
    }

    private static List<String> gain(Result ours, Result other) {
        List<String> sentences = new ArrayList<>();
        String name = other.policy().label();
        if (!ours.outcome().overloaded() && !other.outcome().overloaded()) {
            sentences.add("Against %s, warmpath takes %s the time to first token and %s the total time."
                    .formatted(
                            name,
                            Figures.times(ours.outcome().firstToken().mean()
                                    / other.outcome().firstToken().mean()),
                            Figures.times(ours.outcome().total().mean()
                                    / other.outcome().total().mean())));
        }
        OptionalInt needed = workersNeeded(ours);
        OptionalInt otherwise = workersNeeded(other);
        if (needed.isPresent() && otherwise.isPresent()) {
            sentences.add("To meet the goal, warmpath needs %s and %s needs %d."
                    .formatted(Figures.count(needed.getAsInt(), "worker"), name, otherwise.getAsInt()));
        }
        return sentences;
    }

    private static OptionalInt workersNeeded(Result result) {
        return result.sizing() == null ? OptionalInt.empty() : result.sizing().fewestWorkers();
    }
}
