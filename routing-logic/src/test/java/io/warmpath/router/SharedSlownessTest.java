package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Mode;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedSlownessTest {
    @ParameterizedTest
    @CsvSource({"1, 1", "3, 3", "4, 0"})
    void slowWorkersAreEjectedUnlessAllAreSlow(int slow, int ejected) {
        Bench bench = new Bench(false);
        List<OutlierDetector> detectors = bench.add(4, Bench.profile(Mode.TOKENS)).stream()
                .map(Worker::outlierDetector)
                .toList();
        for (OutlierDetector detector : detectors) {
            detector.answered(detector.await(true, 0, 0), Duration.ofMillis(10).toNanos());
        }
        for (int i = 0; i < 20; i++) {
            detectors
                    .subList(0, slow)
                    .forEach(detector ->
                            detector.await(true, 0, Duration.ofSeconds(1).toNanos()));
        }
        assertThat(detectors)
                .filteredOn(detector -> detector.isEjected(Duration.ofSeconds(5).toNanos()))
                .hasSize(ejected);
    }
}
