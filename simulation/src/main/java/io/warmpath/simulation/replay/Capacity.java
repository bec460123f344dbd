package io.warmpath.simulation.replay;

import java.util.OptionalInt;
import java.util.function.DoublePredicate;
import java.util.function.IntPredicate;

/** Finds where a policy stops meeting the goal, by replaying until that limit is bracketed and then bisecting. */
public final class Capacity {
    /** The search for a rate goes this many times above and below the scenario's own. */
    private static final int RATE_RANGE = 64;

    private static final double RATE_PRECISION = 1.03;

    private Capacity() {}

    /** The highest rate found to meet the goal, within 3% of one that misses it. 0 if none, infinite if all do. */
    public static double highestRate(double start, DoublePredicate meetsGoalAt) {
        double meets = 0;
        double misses = Double.POSITIVE_INFINITY;
        for (double rate = start; misses > meets * RATE_PRECISION; ) {
            if (meetsGoalAt.test(rate)) {
                meets = rate;
            } else {
                misses = rate;
            }
            if (meets >= start * RATE_RANGE) {
                return Double.POSITIVE_INFINITY;
            }
            if (misses <= start / RATE_RANGE) {
                return 0;
            }
            rate = meets == 0 ? misses / 2 : Double.isInfinite(misses) ? meets * 2 : Math.sqrt(meets * misses);
        }
        return meets;
    }

    /** A number of workers that meets the goal while one fewer misses it. Empty if even {@code most} miss it. */
    public static OptionalInt fewestWorkers(int start, int most, IntPredicate meetsGoalOn) {
        int misses = 0;
        int meets = start;
        while (!meetsGoalOn.test(meets)) {
            if (meets >= most) {
                return OptionalInt.empty();
            }
            misses = meets;
            meets = Math.min(most, meets * 2);
        }
        while (meets - misses > 1) {
            int middle = (meets + misses) / 2;
            if (meetsGoalOn.test(middle)) {
                meets = middle;
            } else {
                misses = middle;
            }
        }
        return OptionalInt.of(meets);
    }
}
