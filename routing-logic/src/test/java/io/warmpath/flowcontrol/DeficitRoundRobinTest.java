package io.warmpath.flowcontrol;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class DeficitRoundRobinTest {
    private static final long BLOCKED = DeficitRoundRobin.BLOCKED;

    @Test
    void aClassSpendsItsDeficitBeforeTheNextHasATurn() {
        DeficitRoundRobin turns = new DeficitRoundRobin(10, 4);
        int[] left = {5, 2};
        StringBuilder order = new StringBuilder();
        List<Long> deficits = new ArrayList<>();

        while (left[0] + left[1] > 0) {
            int next = turns.next(left[0] > 0 ? 3 : BLOCKED, left[1] > 0 ? 6 : BLOCKED);
            if (--left[next] == 0) {
                turns.emptied(next);
            }
            order.append("AB".charAt(next));
            deficits.add(turns.deficits[next]);
        }

        assertThat(order).hasToString("AAAAABB");
        assertThat(deficits).containsExactly(7L, 4L, 1L, 8L, 0L, 2L, 0L);
    }

    @Test
    void roundsThatNobodyCanAffordAreSkipped() {
        DeficitRoundRobin turns = new DeficitRoundRobin(100, 300);

        assertThat(turns.next(900, 1400)).isEqualTo(1);
        assertThat(List.of(turns.deficits[0], turns.deficits[1])).containsExactly(500L, 100L);
    }

    @Test
    void aBlockedClassKeepsItsDeficitAndEarnsNothing() {
        DeficitRoundRobin turns = new DeficitRoundRobin(10, 10);
        turns.next(3, 3);

        for (int i = 0; i < 50; i++) {
            assertThat(turns.next(BLOCKED, 3)).isEqualTo(1);
        }
        assertThat(turns.next(BLOCKED, BLOCKED)).isEqualTo(DeficitRoundRobin.NONE);
        assertThat(turns.deficits[0]).isEqualTo(7);
    }

    @Test
    void tokensAreSharedInTheRatioOfTheQuantaWhateverTheCosts() {
        SplittableRandom random = new SplittableRandom(1);
        DeficitRoundRobin turns = new DeficitRoundRobin(3, 1);
        long[] heads = {500, 40_000};
        double[] served = new double[2];

        for (int i = 0; i < 50_000; i++) {
            int next = turns.next(heads);
            served[next] += (double) heads[next];
            heads[next] = random.nextLong(1, next == 0 ? 1000 : 80_000);
        }

        assertThat(served[0] / served[1]).isBetween(2.97, 3.03);
    }
}
