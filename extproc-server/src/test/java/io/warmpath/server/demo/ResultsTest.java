package io.warmpath.server.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.server.demo.Results.Answer;
import io.warmpath.server.demo.Results.TokenCounts;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ResultsTest {
    @Test
    void hitsAreWeighedByTokensAndPredictionsCountedByRequests() {
        Results results = new Results(List.of(
                new Answer(Duration.ZERO, new TokenCounts(100, 0), null),
                new Answer(Duration.ZERO, new TokenCounts(300, 288), new TokenCounts(300, 288)),
                new Answer(Duration.ZERO, new TokenCounts(600, 512), new TokenCounts(600, 592))));

        assertThat(results.cachedPercent()).isEqualTo(80);
        assertThat(results.computedTokens()).isEqualTo(200);
        assertThat(results.predictedExactly(TokenCounts::prompt)).isEqualTo(2);
        assertThat(results.predictedExactly(TokenCounts::cached)).isEqualTo(1);
    }

    @Test
    void percentilesAreByNearestRank() {
        Results results = new Results(IntStream.rangeClosed(1, 30)
                .mapToObj(i -> new Answer(Duration.ofMillis(31 - i), new TokenCounts(1, 0), null))
                .toList());

        assertThat(results.meanFirstTokenMillis()).isEqualTo(15.5);
        assertThat(results.firstTokenMillis(50)).isEqualTo(15);
        assertThat(results.firstTokenMillis(95)).isEqualTo(29);
    }

    @Test
    void aRunWithNoAnswersYetShowsZeros() {
        Results results = new Results(List.of());

        assertThat(List.of(results.cachedPercent(), results.meanFirstTokenMillis(), results.firstTokenMillis(95)))
                .containsOnly(0.0);
    }
}
