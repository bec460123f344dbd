package io.warmpath.policy;

import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;

/** The minimum of a cost, with ties broken at random so that equal workers fill evenly. */
final class Cheapest {
    private Cheapest() {}

    static int of(List<WorkerCandidate> candidates, ToDoubleFunction<WorkerCandidate> cost, RandomGenerator random) {
        int best = 0;
        int ties = 0;
        double lowest = Double.POSITIVE_INFINITY;
        for (int i = 0; i < candidates.size(); i++) {
            double own = cost.applyAsDouble(candidates.get(i));
            if (own < lowest) {
                lowest = own;
                best = i;
                ties = 1;
            } else if (own == lowest && random.nextInt(++ties) == 0) {
                best = i;
            }
        }
        return best;
    }
}
