package io.warmpath.flowcontrol;

/**
 * Shares uncached tokens between backlogged classes in the ratio of their quanta. Guarded by the flow-control lock.
 *
 * <p>A class earns its quantum on each turn, and sends while its deficit covers its head. One that is blocked keeps its
 * deficit but earns nothing. Rounds in which nobody could afford a head are skipped in one step, so small quanta cost
 * no more time than large ones.
 */
final class DeficitRoundRobin {
    static final int NONE = -1;

    /** In place of a cost: the class has no request that could go now. */
    static final long BLOCKED = 0;

    private final long[] quanta;
    final long[] deficits;
    private int cursor;
    /** The class that was last served, while it has something left to spend. */
    private int carry = NONE;

    DeficitRoundRobin(long... quanta) {
        this.quanta = quanta;
        this.deficits = new long[quanta.length];
    }

    /** Given what each class's head costs, charges the class whose turn it is and returns it, or {@link #NONE}. */
    int next(long... costs) {
        // Only a dispatch changes the carry. Workers come free one at a time, and the pauses must not end a turn.
        if (carry != NONE && affords(carry, costs)) {
            return charge(carry, costs);
        }
        long rounds = Long.MAX_VALUE;
        for (int step = 0; step < costs.length; step++) {
            int i = (cursor + step) % costs.length;
            if (costs[i] != BLOCKED) {
                if (!affords(i, costs)) {
                    deficits[i] += quanta[i];
                }
                if (affords(i, costs)) {
                    return charge(i, costs);
                }
                rounds = Math.min(rounds, (costs[i] - deficits[i] - 1) / quanta[i] + 1);
            }
        }
        return rounds == Long.MAX_VALUE ? NONE : afterRounds(rounds, costs);
    }

    private int afterRounds(long rounds, long[] costs) {
        int first = NONE;
        for (int step = 0; step < costs.length; step++) {
            int i = (cursor + step) % costs.length;
            if (costs[i] != BLOCKED) {
                deficits[i] += rounds * quanta[i];
                if (first == NONE && affords(i, costs)) {
                    first = i;
                }
            }
        }
        return charge(first, costs);
    }

    private boolean affords(int i, long[] costs) {
        return costs[i] != BLOCKED && costs[i] <= deficits[i];
    }

    private int charge(int i, long[] costs) {
        deficits[i] -= costs[i];
        cursor = (i + 1) % costs.length;
        carry = deficits[i] > 0 ? i : NONE;
        return i;
    }

    /** An empty class saves nothing for later. */
    void emptied(int i) {
        deficits[i] = 0;
    }
}
