package io.warmpath.simulation.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LatenciesTest {
    @Test
    void quantilesAreWithinOnePercentOfTheSortedValues() {
        double[] millis =
                new Random(1).doubles(1000, -2, 14).map(Math::exp).sorted().toArray();
        Latencies latencies = new Latencies();
        Arrays.stream(millis).forEach(latencies::add);

        for (int rank : new int[] {1, 250, 500, 875, 1000}) {
            assertThat(latencies.quantile(rank / 1000.0)).isCloseTo(millis[rank - 1], withinPercentage(1));
        }
        assertThat(latencies.mean()).isCloseTo(Arrays.stream(millis).average().orElseThrow(), withinPercentage(1e-9));
        assertThat(new Latencies().quantile(0.5)).isNaN();
    }
}
