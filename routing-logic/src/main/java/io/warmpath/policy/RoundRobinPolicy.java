package io.warmpath.policy;

import java.util.List;
import java.util.random.RandomGenerator;

/** The worker that has waited longest for its turn. */
final class RoundRobinPolicy implements Policy {
    @Override
    public int choose(List<Candidate> candidates, RandomGenerator random) {
        return Cheapest.of(candidates, worker -> worker.load().lastPlacement(), random);
    }
}
