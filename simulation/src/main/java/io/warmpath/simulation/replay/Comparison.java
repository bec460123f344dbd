package io.warmpath.simulation.replay;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Several policies' results on one scenario. The splits, if any were tried, are under the first policy. */
public record Comparison(Scenario scenario, List<Result> results, List<Split> splits) {
    /** The sizing is null if the scenario has no goal. */
    public record Result(
            PolicyName policy, Outcome outcome, @Nullable Sizing sizing) {}

    /** Replays the policies side by side, on the machine's cores. */
    public static Comparison run(Scenario scenario, List<PolicyName> policies, Progress progress) {
        return new Comparison(
                scenario,
                policies.parallelStream()
                        .map(policy -> result(scenario, policy, progress))
                        .toList(),
                List.of());
    }

    /** The scenario must have a goal. */
    public Comparison withSplits(Progress progress) {
        return new Comparison(
                scenario, results, Split.compare(scenario, results.get(0).policy(), progress));
    }

    private static Result result(Scenario scenario, PolicyName policy, Progress progress) {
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
        Sizing sizing = scenario.goal().isStated()
                ? Sizing.search(scenario, outcome, tried -> Replay.run(tried, policy, progress::requestSent))
                : null;
        progress.policyDone();
        return new Result(policy, outcome, sizing);
    }
}
