package io.warmpath.simulation.replay;

import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.trace.RecordedFleet;
import io.warmpath.simulation.trace.RecordedRequest;
import io.warmpath.simulation.trace.RecordedWorkload;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * A recording's own fleet and settings in simulation, and how close that comes to what was recorded.
 *
 * <p>The router's learned speeds include waits that the simulator models by itself. So they are scaled, one factor for
 * prefill and one for decode, until half of the watched responses take as long in a replay as they did. The other half and the
 * hits are not fitted, and show the error.
 *
 * @param policy the one that was in force, or round-robin for a gateway that chose by itself
 * @param samples the watched responses that the times are compared on
 */
public record RecordingFit(
        Scenario scenario,
        PolicyName policy,
        Outcome outcome,
        Measures recorded,
        Measures replayed,
        int samples,
        List<String> notes) {
    private static final int FEWEST_SAMPLES = 10;
    private static final int MOST_REPLAYS = 6;
    private static final double CLOSE_ENOUGH = 0.02;

    /** Under load, times grow faster than speeds fall. */
    private static final double DAMPING = 0.7;

    private static final double GOAL_HEADROOM = 1.25;
    private static final double CLOSE_HIT_SHARE = 0.03;
    private static final double CLOSE_TIME_RATIO = 1.25;

    /** The times are means in milliseconds, and NaN without samples. */
    public record Measures(double cachedShare, double firstTokenMillis, double totalMillis) {}

    private record Pair(RecordedRequest recorded, Outcome.Answer replayed) {
        double firstTokenMillis() {
            return replayed.firstTokenNanos() / 1e6;
        }

        double totalMillis() {
            return replayed.totalNanos() / 1e6;
        }

        boolean hasFirstToken() {
            return !Double.isNaN(recorded.firstTokenMillis());
        }
    }

    /** {@code queued} adds policy classes to a scenario, if the user has named them. */
    public static RecordingFit of(RecordedWorkload workload, long seed, UnaryOperator<Scenario> queued) {
        RecordedWorkers workers = new RecordedWorkers(workload.recording());
        RecordedFleet fleet = workers.fleet;
        Scenario asRecorded = queued.apply(new Scenario(
                workload, new OfferedLoad.Rate(workload.naturalRate()), workers.specs(1, 1), List.of(), seed));
        List<String> notes = new ArrayList<>(workload.recording().notes());
        notes.addAll(workers.notes);
        if (fleet.hasPolicyClasses() && !asRecorded.admission().isOn()) {
            notes.add(
                    "Policy classes queued these requests, and their rules are not in the recording. Add --policy-classes FILE to queue them here too.");
        }
        if (!fleet.shadow()) {
            asRecorded = asRecorded.admitting(asRecorded
                    .admission()
                    .withSessionWait(fleet.admitsSessions() ? AdmissionSettings.DEFAULT_SESSION_WAIT : null)
                    .withFirstTokenGoal(fleet.firstTokenGoal()));
        }
        PolicyName policy = policyOf(fleet, notes);
        List<RecordedRequest> requests = workload.inOrder(workload.naturalRate());
        double prefillFactor = 1;
        double decodeFactor = 1;
        for (int replays = 1; ; replays++) {
            Scenario scenario = asRecorded.on(workers.specs(prefillFactor, decodeFactor));
            List<Pair> pairs = new ArrayList<>();
            Outcome outcome = Replay.run(
                    scenario,
                    policy,
                    () -> {},
                    answer -> pairs.add(
                            new Pair(requests.get((int) answer.request().number()), answer)));
            List<Pair> fitted = samplesOf(pairs, 0);
            double prefillError = logRatio(
                    fitted.stream().filter(Pair::hasFirstToken),
                    Pair::firstTokenMillis,
                    RecordedRequest::firstTokenMillis);
            double decodeError = logRatio(
                    fitted.stream().filter(pair -> pair.recorded.outputTokens() > 1),
                    Pair::totalMillis,
                    RecordedRequest::totalMillis);
            if (replays == MOST_REPLAYS || Math.max(Math.abs(prefillError), Math.abs(decodeError)) < CLOSE_ENOUGH) {
                if (fitted.size() < FEWEST_SAMPLES) {
                    notes.add(
                            "Too few responses were watched to fit the speeds and the answers' lengths. Record for longer.");
                }
                return compare(scenario, policy, outcome, pairs, notes);
            }
            prefillFactor *= step(prefillError);
            decodeFactor *= step(decodeError);
        }
    }

    private static PolicyName policyOf(RecordedFleet fleet, List<String> notes) {
        if (fleet.shadow()) {
            notes.add("It was recorded in shadow mode, and round-robin stands in for the gateway's balancer.");
            return PolicyName.ROUND_ROBIN;
        }
        Optional<PolicyName> known = PolicyName.all().stream()
                .filter(each -> each.label().equals(fleet.policy()))
                .findFirst();
        if (known.isEmpty()) {
            notes.add("The default policy stands in for '" + fleet.policy()
                    + "', which was in force. Add its --policy-jar.");
        }
        return known.orElse(PolicyName.WARMPATH);
    }

    private static List<Pair> samplesOf(List<Pair> pairs, int half) {
        return pairs.stream()
                .filter(pair ->
                        pair.recorded.wasWatched() && pair.replayed.request().number() % 2 == half)
                .toList();
    }

    /** The mean, so that a few stalls in the recording do not decide it. 0 with too few samples. */
    private static double logRatio(
            Stream<Pair> samples, ToDoubleFunction<Pair> replayed, ToDoubleFunction<RecordedRequest> recorded) {
        DoubleSummaryStatistics logs = samples.mapToDouble(
                        pair -> Math.log(replayed.applyAsDouble(pair) / recorded.applyAsDouble(pair.recorded)))
                .filter(Double::isFinite)
                .summaryStatistics();
        return logs.getCount() < FEWEST_SAMPLES ? 0 : logs.getAverage();
    }

    private static double step(double logRatio) {
        return Math.max(0.5, Math.min(2, Math.exp(DAMPING * logRatio)));
    }

    private static RecordingFit compare(
            Scenario scenario, PolicyName policy, Outcome outcome, List<Pair> pairs, List<String> notes) {
        List<Pair> samples = samplesOf(pairs, 1);
        List<Pair> streams = samples.stream().filter(Pair::hasFirstToken).toList();
        Measures recorded = new Measures(
                mean(pairs, pair -> pair.recorded.cachedTokens()) / mean(pairs, pair -> pair.recorded.promptTokens()),
                mean(streams, pair -> pair.recorded.firstTokenMillis()),
                mean(samples, pair -> pair.recorded.totalMillis()));
        Measures replayed = new Measures(
                outcome.cachedShare(), mean(streams, Pair::firstTokenMillis), mean(samples, Pair::totalMillis));
        return new RecordingFit(scenario, policy, outcome, recorded, replayed, samples.size(), notes);
    }

    private static double mean(List<Pair> pairs, ToDoubleFunction<Pair> figure) {
        return pairs.stream().mapToDouble(figure).average().orElse(Double.NaN);
    }

    public boolean isClose() {
        return !outcome.overloaded()
                && Math.abs(recorded.cachedShare() - replayed.cachedShare()) <= CLOSE_HIT_SHARE
                && DoubleStream.of(
                                replayed.firstTokenMillis() / recorded.firstTokenMillis(),
                                replayed.totalMillis() / recorded.totalMillis())
                        .noneMatch(ratio -> ratio > CLOSE_TIME_RATIO || ratio < 1 / CLOSE_TIME_RATIO);
    }

    /** About the service that users get now: the replayed p90 of the first token and a quarter more, to two digits. */
    public Optional<Goal> presentService() {
        double millis = GOAL_HEADROOM * outcome.firstToken().quantile(Goal.USUAL_SHARE);
        return Double.isNaN(millis)
                ? Optional.empty()
                : Optional.of(new Goal(
                        BigDecimal.valueOf(millis)
                                .round(new MathContext(2, RoundingMode.UP))
                                .doubleValue(),
                        Double.POSITIVE_INFINITY));
    }
}
