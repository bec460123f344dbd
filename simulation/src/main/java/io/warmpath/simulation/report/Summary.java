package io.warmpath.simulation.report;

import io.warmpath.simulation.engine.Preset;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Comparison.Result;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.RecordingFit;
import io.warmpath.simulation.replay.Replay;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.Sizing;
import io.warmpath.simulation.replay.WorkerSpec;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What a comparison rests on, in sentences. */
final class Summary {
    static final List<String> LEGEND = List.of(
            "Cached: prompt tokens found in a cache. Pooled: what one cache of the fleet's whole size finds.",
            "First token, Per token and Total are means. Busiest: one worker's requests over the mean.");

    private static final Map<String, String> CONTENDERS = Map.of(
            "warmpath", "the default, which takes the worker where the request causes the least delay",
            "admit-sessions",
                    "warmpath with --admit-sessions, under which new conversations wait for room in the caches",
            "no-admission", "warmpath without --admit-sessions",
            "cache-aware", "the longest match, unless load is far out of balance (SMG's rule)",
            "prefix-hash", "a worker with the longest match if that is long enough, else any (AIBrix's first rule)",
            "kv-cost", "the fewest blocks to compute and to hold (Dynamo's rule)",
            "lmetric", "the lowest product of the prefill to do and the requests running",
            "least-request", "the worker with the fewest requests",
            "round-robin", "each worker in turn, as without a router");

    private Summary() {}

    private static String setting(Scenario scenario) {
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

    /** The first is the setting. */
    static List<String> basis(Comparison comparison) {
        Scenario scenario = comparison.scenario();
        List<Result> results = comparison.results();
        List<String> findings = new ArrayList<>(List.of(setting(scenario), speeds(comparison)));
        RecordingFit fit = comparison.fit();
        if (fit != null) {
            fit.notes().forEach(note -> findings.add(Figures.plain(note)));
            if (scenario.goals().equals(fit.presentService().stream().toList())) {
                findings.add(
                        "The goal is the recorded fleet's p90 time to first token, plus 25%. State your own with --goal.");
            }
        }
        List<String> held = results.stream()
                .filter(result -> !result.outcome().overloaded() && !Sizing.wasSent(scenario, result.outcome()))
                .map(result ->
                        result.label() + " " + Figures.number(result.outcome().offered(scenario.load())))
                .toList();
        if (!held.isEmpty()) {
            findings.add("Turns wait for earlier answers, so fewer requests a second were sent than asked for:  "
                    + String.join(", ", held) + ".");
        }
        List<String> overloaded = results.stream()
                .filter(result -> result.outcome().overloaded())
                .map(result -> result.label())
                .toList();
        if (!overloaded.isEmpty()) {
            findings.add("Overloaded, and stopped at %s for each worker: %s."
                    .formatted(
                            Figures.count(Replay.MAX_OPEN_PER_WORKER, "open request"), String.join(", ", overloaded)));
        }
        List<String> failing = results.stream()
                .filter(result -> result.outcome().failed() > 0)
                .map(result -> result.label() + " "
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
            findings.add("Left out as longer than the smallest worker's cache: " + Figures.count(tooLong, "request")
                    + ". They miss any goal.");
        }
        if (results.stream().anyMatch(result -> result.outcome().rejected() > 0)) {
            findings.add(
                    "Times are those of the requests that were served. Rejected ones are not sent again, and miss any goal.");
        }
        if (scenario.goals().isEmpty()) {
            findings.add("Add --goal MS to find each policy's %s, and the workers it needs."
                    .formatted(comparison.scenario().isClosedLoop() ? "most agents" : "highest rate"));
        }
        return findings;
    }

    private static String speeds(Comparison comparison) {
        List<WorkerSpec> workers = comparison.scenario().workers();
        RecordingFit fit = comparison.fit();
        if (fit != null && fit.scenario().workers().equals(workers)) {
            return "The workers' sizes and speeds come from the recording.";
        }
        Set<Timing> timings =
                workers.stream().map(worker -> worker.engine().timing()).collect(Collectors.toSet());
        if (timings.contains(Preset.GENERIC.timing())) {
            return "The default speeds were not measured on any GPU. Give yours with --workers, or replay a file of serve --record.";
        }
        return Preset.ALL.stream().anyMatch(preset -> timings.contains(preset.timing()))
                ? "The speeds are a preset's, which are estimates and were not measured on a GPU."
                : "The speeds are those of --workers, and the defaults where it gives none.";
    }

    static List<String> contenders(Comparison comparison) {
        return comparison.results().stream()
                .map(result ->
                        result.label() + ": " + CONTENDERS.getOrDefault(result.label(), "from --policy-jar") + ".")
                .toList();
    }

    static String goal(Goal goal) {
        return "%s%% of %s get a first token within %s ms%s"
                .formatted(
                        BigDecimal.valueOf(goal.share())
                                .movePointRight(2)
                                .stripTrailingZeros()
                                .toPlainString(),
                        goal.policyClass() == null ? "requests" : Figures.plain(goal.policyClass()) + " requests",
                        Figures.number(goal.firstTokenMillis()),
                        Double.isFinite(goal.perTokenMillis())
                                ? ", then one every " + Figures.number(goal.perTokenMillis()) + " ms"
                                : "");
    }
}
