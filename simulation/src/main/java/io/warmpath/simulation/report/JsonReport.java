package io.warmpath.simulation.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.simulation.replay.ClassOutcome;
import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Comparison.Result;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.HighestLoad;
import io.warmpath.simulation.replay.Latencies;
import io.warmpath.simulation.replay.Outcome;
import io.warmpath.simulation.replay.RecordingFit;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.Sizing;
import io.warmpath.simulation.replay.Split;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A comparison for programs. A figure that could not be had is null. */
public final class JsonReport {
    private static final MathContext DIGITS = new MathContext(6);

    private JsonReport() {}

    public static String of(Comparison comparison) {
        Scenario scenario = comparison.scenario();
        ObjectNode report = JsonNodeFactory.instance
                .objectNode()
                .put("workload", scenario.workload().name())
                .put("requests", scenario.requests())
                .put(
                        "rate",
                        scenario.isClosedLoop() ? null : figure(scenario.load().amount()))
                .put("agents", scenario.isClosedLoop() ? whole(scenario.load().amount()) : null)
                .put("workers", scenario.workers().size())
                .put("seed", scenario.seed());
        report.put("best", Recommendation.best(comparison).map(Result::label).orElse(null));
        if (!scenario.goals().isEmpty()) {
            write(scenario.goals().get(0), report.putObject("goal"));
            scenario.goals()
                    .forEach(goal ->
                            write(goal, report.withArrayProperty("goals").addObject()));
        }
        RecordingFit fit = comparison.fit();
        if (fit != null) {
            ObjectNode recording = report.putObject("recording")
                    .put("policy", fit.policy().label())
                    .put("compared_responses", fit.samples());
            write(fit.recorded(), recording.putObject("recorded"));
            write(fit.replayed(), recording.putObject("replayed"));
        }
        ObjectNode policies = report.putObject("policies");
        comparison.results().forEach(result -> write(scenario, result, policies.putObject(result.label())));
        for (Split split : comparison.splits()) {
            write(
                    scenario,
                    split.outcome(),
                    split.highestLoad(),
                    report.withArrayProperty("splits").addObject().put("prefill_workers", split.prefillers()));
        }
        return report.toPrettyString() + "\n";
    }

    private static void write(Scenario scenario, Result result, ObjectNode policy) {
        Outcome outcome = result.outcome();
        policy.put("overloaded", outcome.overloaded());
        if (!outcome.overloaded()) {
            write(outcome, policy);
        }
        Sizing sizing = result.sizing();
        if (sizing != null) {
            OptionalInt workers = sizing.fewestWorkers();
            write(scenario, outcome, sizing.highestLoad(), policy);
            policy.put("workers_needed", workers.isPresent() ? Integer.valueOf(workers.getAsInt()) : null);
        }
    }

    private static void write(Scenario scenario, Outcome outcome, HighestLoad highest, ObjectNode figures) {
        figures.put(
                "within_goal_share", figure(outcome.shareWithin(scenario.goals().get(0))));
        scenario.goals()
                .forEach(
                        goal -> figures.withArrayProperty("within_goal_shares").add(figure(outcome.shareWithin(goal))));
        double edge = highest.isEdge() ? highest.amount() : Double.NaN;
        figures.put("highest_rate", scenario.isClosedLoop() ? null : figure(edge))
                .put("most_agents", scenario.isClosedLoop() ? whole(edge) : null)
                .put("highest_load_met", figure(highest.amount()));
    }

    private static void write(Goal goal, ObjectNode figures) {
        figures.put("first_token_ms", figure(goal.firstTokenMillis()))
                .put("per_token_ms", figure(goal.perTokenMillis()))
                .put("share", goal.share())
                .put("class", goal.policyClass());
    }

    private static void write(RecordingFit.Measures measures, ObjectNode figures) {
        figures.put("cached_share", figure(measures.cachedShare()))
                .put("first_token_ms", figure(measures.firstTokenMillis()))
                .put("total_ms", figure(measures.totalMillis()));
    }

    private static void write(Outcome outcome, ObjectNode policy) {
        policy.put("measured_requests", outcome.total().count())
                .put("too_long_requests", outcome.tooLong())
                .put("failed_requests", outcome.failed())
                .put("preemptions", outcome.preemptions())
                .put("sent_per_second", figure(outcome.sentPerSecond()))
                .put("turns_per_second", figure(outcome.turnsPerSecond()))
                .put("longest_wait_ms", figure(outcome.longestWaitMillis()))
                .put("remote_prefill_share", figure(outcome.remotePrefillShare()))
                .put("cached_share", figure(outcome.cachedShare()))
                .put("pooled_share", figure(outcome.pooledShare()));
        write(outcome.firstToken(), policy.putObject("first_token_ms"));
        write(outcome.perToken(), policy.putObject("per_token_ms"));
        write(outcome.total(), policy.putObject("total_ms"));
        ObjectNode classes = policy.putObject("classes");
        outcome.byClass().forEach((name, figures) -> write(figures, classes.putObject(name)));
        ArrayNode byWorker = policy.putArray("requests_by_worker");
        outcome.requestsByWorker().forEach(byWorker::add);
    }

    private static void write(ClassOutcome figures, ObjectNode policyClass) {
        policyClass
                .put("served", figures.firstToken().count())
                .put("rejected", figures.rejected())
                .put("uncached_tokens", figures.uncachedTokens());
        write(figures.queued(), policyClass.putObject("queued_ms"));
        write(figures.firstToken(), policyClass.putObject("first_token_ms"));
    }

    private static void write(Latencies times, ObjectNode spread) {
        spread.put("mean", figure(times.mean()))
                .put("p50", figure(times.quantile(0.5)))
                .put("p90", figure(times.quantile(0.9)))
                .put("p99", figure(times.quantile(0.99)));
    }

    private static @Nullable Double figure(double value) {
        return Double.isFinite(value) ? BigDecimal.valueOf(value).round(DIGITS).doubleValue() : null;
    }

    private static @Nullable Long whole(double value) {
        return Double.isFinite(value) ? Long.valueOf(Math.round(value)) : null;
    }
}
