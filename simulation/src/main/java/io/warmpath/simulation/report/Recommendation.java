package io.warmpath.simulation.report;

import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Comparison.Result;
import io.warmpath.simulation.replay.Contender;
import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.RecordingFit;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.Sizing;
import io.warmpath.simulation.replay.Split;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** What a comparison advises, in sentences. */
final class Recommendation {
    /** Smaller differences are chance, and the contender that is listed first keeps its place. */
    private static final double CLEARLY_SOONER = 0.97;

    /** Above the precision of the search. */
    private static final double WORTH_SPLITTING = 1.05;

    private static final Duration SHORT_REPLAY = Duration.ofMinutes(1);

    private Recommendation() {}

    /** The one that needs the fewest workers, and among those the one with the soonest first tokens. */
    static Optional<Result> best(Comparison comparison) {
        return comparison.results().stream()
                .filter(result ->
                        !result.outcome().overloaded() || workersNeeded(result).isPresent())
                .reduce((best, other) -> {
                    int fewer = Integer.compare(
                            workersNeeded(best).orElse(Integer.MAX_VALUE),
                            workersNeeded(other).orElse(Integer.MAX_VALUE));
                    return fewer > 0 || (fewer == 0 && firstTokenOf(other) < CLEARLY_SOONER * firstTokenOf(best))
                            ? other
                            : best;
                });
    }

    private static double firstTokenOf(Result result) {
        return result.outcome().overloaded()
                ? Double.POSITIVE_INFINITY
                : result.outcome().firstToken().mean();
    }

    static List<String> of(Comparison comparison) {
        Scenario scenario = comparison.scenario();
        List<Result> results = comparison.results();
        Result best = best(comparison).orElse(null);
        List<String> sentences = new ArrayList<>();
        if (!scenario.goals().isEmpty()
                && results.stream().noneMatch(result -> result.outcome().meetsGoal())) {
            sentences.add("No policy meets the goal on "
                    + Figures.count(scenario.workers().size(), "worker") + ".");
        }
        if (best == null) {
            sentences.add("This load overloads the fleet under every policy. Add workers.");
        } else {
            sentences.add(choice(scenario, best, results.size() > 1));
            rivals(results, best).forEach(other -> sentences.addAll(against(best, other)));
        }
        if (!comparison.splits().isEmpty()) {
            sentences.add(onSplits(comparison));
        }
        RecordingFit fit = comparison.fit();
        if (fit != null && !fit.isClose()) {
            sentences.add(
                    "Treat this as rough: the simulation is far from the recorded hits or times, as its table shows.");
        }
        if (fit != null && best != null && best.outcome().sendingTime().compareTo(SHORT_REPLAY) < 0) {
            sentences.add(
                    "At this rate the recording lasts only %d s, so a few requests can change the number of workers. Record for longer."
                            .formatted(best.outcome().sendingTime().toSeconds()));
        }
        return sentences;
    }

    private static String choice(Scenario scenario, Result best, boolean hasRivals) {
        Sizing sizing = best.sizing();
        String use = hasRivals ? "Use " + best.label() : "Only " + best.label() + " was replayed";
        if (sizing == null) {
            return "%s: its first tokens come after %s ms on average, with %s of prompt tokens cached."
                    .formatted(
                            use,
                            Figures.number(firstTokenOf(best)),
                            Figures.percent(best.outcome().cachedShare()));
        } else if (sizing.fewestWorkers().isPresent()) {
            return "%s: it meets the goal on %s, %s."
                    .formatted(
                            use,
                            Figures.count(sizing.fewestWorkers().getAsInt(), "worker"),
                            scenario.load() instanceof OfferedLoad.AgentCount count
                                    ? "for " + Figures.count(count.agents(), "agent")
                                    : "at " + Figures.number(sizing.loadOnFewest()) + " requests a second");
        } else if (!sizing.canBeSent()) {
            return "There is no fleet size for %s requests a second, since this trace sent only %s: its turns wait for each other. Use a trace with more sessions, or a lower --rate."
                    .formatted(
                            Figures.number(scenario.load().amount()),
                            Figures.number(best.outcome().offered(scenario.load())));
        }
        return "No fleet of up to %s was found that meets it. Relax the goal, or try faster workers or larger caches."
                .formatted(Figures.count(scenario.mostWorkers(), "worker"));
    }

    /** Round-robin, which is what a fleet has without a router, and the other policy with the soonest first tokens. */
    private static List<Result> rivals(List<Result> results, Result best) {
        List<Result> others = results.stream()
                .filter(result ->
                        !result.contender().policy().equals(best.contender().policy()))
                .toList();
        return Stream.of(
                        others.stream()
                                .filter(result -> result.contender().policy().equals(PolicyName.ROUND_ROBIN)),
                        others.stream().min(Comparator.comparingDouble(Recommendation::firstTokenOf)).stream(),
                        results.stream()
                                .filter(result -> best.contender().flipsSessionAdmission()
                                        && result.contender().equals(Contender.of(PolicyName.WARMPATH))))
                .flatMap(some -> some)
                .distinct()
                .toList();
    }

    private static List<String> against(Result best, Result other) {
        List<String> sentences = new ArrayList<>();
        if (!best.outcome().overloaded() && !other.outcome().overloaded()) {
            sentences.add("Against %s, %s takes %s the time to first token and %s the total time."
                    .formatted(
                            other.label(),
                            best.label(),
                            Figures.times(firstTokenOf(best) / firstTokenOf(other)),
                            Figures.times(best.outcome().total().mean()
                                    / other.outcome().total().mean())));
        }
        OptionalInt needed = workersNeeded(best);
        OptionalInt otherwise = workersNeeded(other);
        if (needed.isPresent() && otherwise.isPresent()) {
            sentences.add("To meet the goal, %s needs %s and %s needs %d."
                    .formatted(
                            best.label(),
                            Figures.count(needed.getAsInt(), "worker"),
                            other.label(),
                            otherwise.getAsInt()));
        }
        return sentences;
    }

    private static OptionalInt workersNeeded(Result result) {
        return result.sizing() == null ? OptionalInt.empty() : result.sizing().fewestWorkers();
    }

    private static String onSplits(Comparison comparison) {
        Scenario scenario = comparison.scenario();
        Split whole = comparison.splits().get(0);
        Split best = Collections.max(
                comparison.splits(),
                Comparator.comparingDouble(split -> split.highestLoad().amount()));
        if (best.highestLoad().amount() <= WORTH_SPLITTING * whole.highestLoad().amount()) {
            return "Do not split this fleet: no split meets the goal at over 5% more load.";
        }
        return "Split this fleet into %d for prefill and %d for decode. The highest load within the goal is then %s, against %s unsplit."
                .formatted(
                        best.prefillers(),
                        scenario.workers().size() - best.prefillers(),
                        Table.highestLoad(scenario, best.highestLoad()),
                        Table.highestLoad(scenario, whole.highestLoad()));
    }
}
