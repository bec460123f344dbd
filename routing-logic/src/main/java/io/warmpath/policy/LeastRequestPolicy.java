package io.warmpath.policy;

import java.util.List;
import java.util.random.RandomGenerator;

/** The worker with the fewest running and waiting requests. */
final class LeastRequestPolicy implements Policy {
    @Override
    public int choose(List<Candidate> candidates, RandomGenerator random) {
        return Cheapest.of(candidates, worker -> worker.load().requests(), random);
    }
}
