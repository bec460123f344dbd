package io.warmpath.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.warmpath.policy.PrefillSpeed;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrefillSpeedEstimatorTest {
    private static final long SECOND = 1_000_000_000;

    private final Random random = new Random(1);
    private final PrefillSpeedEstimator model = PrefillSpeedEstimator.ofModel();
    private long now;

    private PrefillSpeedEstimator worker() {
        PrefillSpeedEstimator worker = PrefillSpeedEstimator.ofWorker();
        worker.useAsPrior(model);
        return worker;
    }

    /** Prompts of all sizes and depths. Each part of the time is off by about a fifth. */
    private void serve(PrefillSpeedEstimator worker, PrefillSpeed truth, boolean streamed) {
        PrefillWork work = PrefillWork.ofRequest(
                100 * Math.pow(400, random.nextDouble()), random.nextBoolean() ? 0 : random.nextInt(100_000));
        int output = streamed ? 0 : (int) (150 * Math.exp(0.8 * random.nextGaussian()));
        now += SECOND;
        worker.observe(work, output, noisy(work.seconds(truth)) + noisy(0.012 * output), now);
    }

    private double noisy(double seconds) {
        return seconds * Math.exp(0.2 * random.nextGaussian());
    }

    private void assertLearned(PrefillSpeedEstimator worker, PrefillSpeed truth, double percent) {
        for (int cached : new int[] {0, 100_000}) {
            assertThat(worker.speed(now).seconds(2048, cached))
                    .as("after %d", cached)
                    .isCloseTo(truth.seconds(2048, cached), withinPercentage(percent));
        }
    }

    @ParameterizedTest
    @CsvSource({"20e-6, 0.8e-9", "9e-6, 1.2e-9", "43e-6, 0", "2e-3, 30e-9"})
    void firstTokensTeachBothTerms(double perToken, double perDepth) {
        PrefillSpeed truth = new PrefillSpeed(perToken, perDepth);
        PrefillSpeedEstimator worker = worker();
        IntStream.range(0, 100).forEach(i -> serve(worker, truth, true));

        // One estimate follows the noise of its last ten samples, so a hundred are averaged.
        double[] seconds = new double[2];
        for (int i = 0; i < 100; i++) {
            serve(worker, truth, true);
            seconds[0] += worker.speed(now).seconds(2048, 0) / 100;
            seconds[1] += worker.speed(now).seconds(2048, 100_000) / 100;
        }
        assertThat(seconds[0]).isCloseTo(truth.seconds(2048, 0), withinPercentage(10));
        assertThat(seconds[1]).isCloseTo(truth.seconds(2048, 100_000), withinPercentage(10));
    }

    @Test
    void wholeResponsesTeachThemTooAndTellASlowWorkerApart() {
        PrefillSpeed fast = new PrefillSpeed(20e-6, 0.8e-9);
        PrefillSpeed slow = new PrefillSpeed(60e-6, 2.4e-9);
        List<PrefillSpeedEstimator> workers = List.of(worker(), worker(), worker(), worker());
        IntStream.range(0, 800).forEach(i -> serve(workers.get(i % 4), i % 4 == 0 ? slow : fast, false));

        // What is assumed at first is 2.5 to 5 times too slow for the fast ones.
        assertLearned(workers.get(1), fast, 50);
        assertLearned(workers.get(0), slow, 50);
        assertThat(workers.get(0).speed(now).seconds(2048, 50_000))
                .isGreaterThan(1.3 * workers.get(1).speed(now).seconds(2048, 50_000));
    }
}
