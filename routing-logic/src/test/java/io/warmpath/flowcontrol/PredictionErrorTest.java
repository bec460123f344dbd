package io.warmpath.flowcontrol;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PredictionErrorTest {
    @Test
    void itSettlesNearTheWorstErrorsAndIsBoundedAndFades() {
        PredictionError error = new PredictionError();
        new Random(1).doubles(2000, -0.1, 0.2).forEach(lateBy -> error.observe(lateBy, 0));
        assertThat(error.share(0)).isBetween(0.17, 0.25);

        IntStream.range(0, 100).forEach(i -> error.observe(30, 0));
        assertThat(error.share(0)).isEqualTo(0.5);
        assertThat(error.share(Duration.ofMinutes(5).toNanos())).isLessThan(0.01);
    }
}
