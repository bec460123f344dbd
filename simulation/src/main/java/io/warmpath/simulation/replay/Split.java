package io.warmpath.simulation.replay;

import io.warmpath.settings.PolicyName;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One way to divide a scenario's workers between the roles, and what it gives.
 *
 * @param outcome at the scenario's load
 *
 */
public record Split(int prefillers, Outcome outcome, HighestLoad highestLoad) {
    private static final int STEPS = 8;

    /** Tries no split, and then eighths of the fleet up to three quarters. */
    static List<Split> compare(Scenario scenario, PolicyName policy, Progress progress) {
        int workers = scenario.workers().size();
        return IntStream.rangeClosed(0, 3 * STEPS / 4)
                .map(step -> Math.min(workers - 1, (int) Math.round((double) workers * step / STEPS)))
                .distinct()
                .boxed()
                .toList()
                .parallelStream()
                .map(count -> of(scenario.withPrefillers(count), policy, progress))
                .toList();
    }

    private static Split of(Scenario scenario, PolicyName policy, Progress progress) {
        Outcome outcome = Replay.run(scenario, policy, progress::requestSent);
        HighestLoad highest =
                HighestLoad.search(scenario, outcome, tried -> Replay.run(tried, policy, progress::requestSent));
        return new Split(scenario.prefillers(), outcome, highest);
    }
}
