package io.warmpath.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import org.junit.jupiter.api.Test;

class WorkingSetTest {
    private static final int CAPACITY_BLOCKS = 25_600;

    private final Baseline model = new Baseline();

    private WorkingSet worker() {
        WorkingSet set = new WorkingSet();
        set.fadeWith(model);
        return set;
    }

    private static long[] prompt(long name, int blocks) {
        return WorkingSet.sample(new Random(name).longs(blocks).toArray(), CAPACITY_BLOCKS);
    }

    @Test
    void aConversationCountsOnceHoweverManyTurnsItHas() {
        WorkingSet set = worker();
        set.used(prompt(1, 3200));
        set.used(prompt(1, 6400));
        set.used(prompt(1, 6400));

        assertThat(set.share()).isCloseTo(0.25, within(1e-9));
    }

    @Test
    void anIdleConversationFadesAsOtherWorkersTakeInNewTokensAndCountsAgainWhenItReturns() {
        WorkingSet set = worker();
        set.used(prompt(1, 6400));
        double before = set.share();
        worker().used(prompt(2, 7700));

        assertThat(set.share()).isCloseTo(before / Math.E, within(0.001));
        set.used(prompt(1, 6400));
        assertThat(set.share()).isCloseTo(0.25, within(1e-9));
    }

    @Test
    void itNeverExceedsTheCacheWhateverTheSizes() {
        WorkingSet set = worker();
        Random random = new Random(1);
        for (int i = 0; i < 500; i++) {
            long[] keys =
                    new Random(random.nextInt(20)).longs(random.nextInt(300)).toArray();
            set.used(WorkingSet.sample(keys, random.nextInt(400)));
            assertThat(set.share()).isBetween(0.0, 1 + 1e-9);
        }
    }
}
