package io.warmpath.simulation.replay;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Several policies' results on one scenario.
 *
 * @param splits under the first policy, if any were tried
 * @param fit null unless the traffic is a recording
 */
public record Comparison(
        Scenario scenario,
        List<Result> results,
        List<Split> splits,
        @Nullable RecordingFit fit) {
    /** The sizing is null if the scenario has no goal. */
    public record Result(
            Contender contender, Outcome outcome, @Nullable Sizing sizing) {
        public String label() {
            return contender.label();
        }
    }

    /** Replays the contenders side by side, on the machine's cores. */
    public static Comparison run(
            Scenario scenario, List<Contender> contenders, @Nullable RecordingFit fit, Progress progress) {
        return new Comparison(
                scenario,
                contenders.parallelStream()
                        .map(contender -> result(contender.adjust(scenario), contender, progress))
                        .toList(),
                List.of(),
                fit);
    }

    /** The scenario must have a goal. */
    public Comparison withSplits(Progress progress) {
        return new Comparison(
                scenario,
                results,
                Split.compare(scenario, results.get(0).contender().policy(), progress),
                fit);
    }

    private static Result result(Scenario scenario, Contender contender, Progress progress) {
        PolicyName policy = contender.policy();
        Outcome outcome = Replay.runBesidePooledCache(scenario, policy, progress::requestSent);
        if (outcome.total().count() == 0 && !outcome.overloaded()) {
            if (outcome.failed() > 0) {
                throw new InvalidSettingException("no measured request is answered, because the workers fail");
            }
            throw new InvalidSettingException("every measured request is "
                    + (outcome.rejected() > 0
                            ? "rejected by its policy class"
                            : "longer than the smallest worker's cache"));
        }
        for (Goal goal : scenario.goals()) {
            if (Double.isNaN(outcome.shareWithin(goal))) {
                throw new InvalidSettingException("--goal: no measured request is of the class '" + goal.policyClass()
                        + "'"
                        + (outcome.byClass().isEmpty()
                                ? ""
                                : "; the classes are "
                                        + String.join(", ", outcome.byClass().keySet())));
            }
        }
        Sizing sizing = !scenario.goals().isEmpty()
                ? Sizing.search(scenario, outcome, tried -> Replay.run(tried, policy, progress::requestSent))
                : null;
        progress.policyDone();
        return new Result(contender, outcome, sizing);
    }
}
