package io.warmpath.sessions;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PauseModelTest {
    private final PauseModel model = new PauseModel(0);

    private void turns(int count, double pauseSeconds) {
        for (int i = 0; i < count; i++) {
            model.ended(1000);
            if (Double.isFinite(pauseSeconds)) {
                model.continued(1000, (long) (pauseSeconds * 1e9));
            }
        }
    }

    private double keepSeconds(double refillSeconds) {
        model.update(refillSeconds, 0);
        return model.keepNanos() / 1e9;
    }

    @Test
    void aLongPauseIsWaitedForOnlyWherePrefillIsDear() {
        turns(70, 2);
        turns(20, 30);
        turns(10, Double.POSITIVE_INFINITY);

        // Waiting 28 s more for 30 turns saves 20 refills, which pays from a refill of 42 s.
        assertThat(keepSeconds(20)).isBetween(2.0, 2.5);
        assertThat(keepSeconds(60)).isBetween(30.0, 37.5);
    }

    @Test
    void nothingIsKeptForPausesThatCostMoreThanTheyCouldSave() {
        turns(100, 30);

        assertThat(keepSeconds(20)).isZero();
    }

    @Test
    void nothingIsKeptIfNobodyReturns() {
        turns(100, Double.POSITIVE_INFINITY);

        assertThat(keepSeconds(1000)).isZero();
    }

    @Test
    void oldPausesAreForgotten() {
        turns(1000, 10);
        model.update(20, Duration.ofHours(2).toNanos());
        turns(10, 1);
        turns(1, Double.POSITIVE_INFINITY);
        model.update(20, Duration.ofHours(2).toNanos());

        assertThat(model.keepNanos() / 1e9).isBetween(1.0, 1.25);
    }
}
