package io.warmpath.policy;

import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Minimises the delay that a placement causes, in tokens of prefill:
 *
 * <pre>cost = (Q + U + U·E) × (B + 2)</pre>
 *
 * <ul>
 *   <li>Q + U, the queued prefill and the request's uncached tokens, is its own wait.
 *   <li>U·E is the prefill that later requests repeat because this one evicted their blocks. E is the fleet's mean tail
 *       age over this worker's: young tails are the likeliest to be wanted again, and evening out the ages makes the
 *       fleet behave like one LRU cache. A worker that has not evicted yet has room, and E = 0.
 *   <li>B, the requests already there, share each step with it. The 2 keeps an idle worker from looking twice as good as
 *       one with a single request.
 * </ul>
 *
 * Ties are broken at random, so that equal workers fill evenly.
 */
final class WarmpathPolicy implements Policy {
    /** Keeps one burst of evictions from ruling a worker out. */
    private static final double MAX_EVICTION_WEIGHT = 4;

    @Override
    public int choose(List<Candidate> candidates, RandomGenerator random) {
        double meanTailAge = meanTailAge(candidates);
        int best = 0;
        int ties = 0;
        double lowest = Double.POSITIVE_INFINITY;
        for (int i = 0; i < candidates.size(); i++) {
            double cost = cost(candidates.get(i), meanTailAge);
            if (cost < lowest) {
                lowest = cost;
                best = i;
                ties = 1;
            } else if (cost == lowest && random.nextInt(++ties) == 0) {
                best = i;
            }
        }
        return best;
    }

    private static double cost(Candidate worker, double meanTailAge) {
        // Every request computes a token, so load still counts when the prompt is unknown or fully cached.
        double uncached = Math.max(1, worker.uncachedTokens());
        double eviction = worker.tailAgeNanos() < 0
                ? 0
                : Math.min(MAX_EVICTION_WEIGHT, meanTailAge / Math.max(1, worker.tailAgeNanos()));
        return (worker.queuedTokens() + uncached + worker.uncachedTokens() * eviction) * (worker.requests() + 2);
    }

    private static double meanTailAge(List<Candidate> candidates) {
        double sum = 0;
        int count = 0;
        for (Candidate candidate : candidates) {
            if (candidate.tailAgeNanos() >= 0) {
                sum += candidate.tailAgeNanos();
                count++;
            }
        }
        return count == 0 ? 0 : sum / count;
    }
}
