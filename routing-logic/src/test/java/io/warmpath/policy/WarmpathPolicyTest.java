package io.warmpath.policy;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import static org.assertj.core.api.Assertions.assertThat;

class WarmpathPolicyTest {
    private static final long NONE_EVICTED = -1;

    private static int choose(Candidate... candidates) {
        return new WarmpathPolicy().choose(List.of(candidates), new SplittableRandom(1));
    }

    @Test
    void aHitIsWorthAQueueOnlyUpToAPoint() {
        Candidate cold = new Candidate(1000, 0, 2, NONE_EVICTED);

        assertThat(choose(cold, new Candidate(100, 899, 2, NONE_EVICTED))).isEqualTo(1);
        assertThat(choose(cold, new Candidate(100, 901, 2, NONE_EVICTED))).isZero();
    }

    @Test
    void runningRequestsMultiplyTheCost() {
        Candidate coldAndIdle = new Candidate(1000, 0, 0, NONE_EVICTED);

        assertThat(choose(coldAndIdle, new Candidate(100, 0, 17, NONE_EVICTED))).isEqualTo(1);
        assertThat(choose(coldAndIdle, new Candidate(100, 0, 19, NONE_EVICTED))).isZero();
    }

    @Test
    void newBlocksGoWhereThereIsRoomOrTheTailIsOldest() {
        Candidate young = new Candidate(1000, 0, 0, 10);
        Candidate old = new Candidate(1000, 0, 0, 30);

        assertThat(choose(young, old)).isEqualTo(1);
        assertThat(choose(young, old, new Candidate(1000, 0, 0, NONE_EVICTED))).isEqualTo(2);
    }

    @Test
    void tiesAreSharedEvenly() {
        List<Candidate> equal = Collections.nCopies(4, new Candidate(0, 0, 0, NONE_EVICTED));
        SplittableRandom random = new SplittableRandom(1);
        int[] chosen = new int[4];
        for (int i = 0; i < 4000; i++) {
            chosen[new WarmpathPolicy().choose(equal, random)]++;
        }
        assertThat(Arrays.stream(chosen)).allMatch(count -> count > 900 && count < 1100);
    }
}
