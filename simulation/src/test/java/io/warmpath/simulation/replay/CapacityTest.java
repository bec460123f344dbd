package io.warmpath.simulation.replay;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CapacityTest {
    @ParameterizedTest
    @ValueSource(doubles = {0.2, 9.99, 10, 37, 600})
    void theHighestRateIsJustUnderTheEdge(double edge) {
        assertThat(Capacity.highestRate(10, rate -> rate <= edge)).isBetween(edge / 1.03, edge);
    }

    @Test
    void aSearchWithoutAnEdgeEnds() {
        assertThat(Capacity.highestRate(10, rate -> false)).isZero();
        assertThat(Capacity.highestRate(10, rate -> true)).isInfinite();
        assertThat(Capacity.fewestWorkers(8, 100, count -> count > 100)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 8, 9, 100})
    void theFewestWorkersAreExact(int needed) {
        assertThat(Capacity.fewestWorkers(8, 100, count -> count >= needed)).hasValue(needed);
    }

    @Test
    void aResizedFleetKeepsItsMix() {
        Scenario resized =
                new ListedWorkload().on("2,cache=640", "2,cache=1280,join=5").onWorkers(6);

        assertThat(resized.workers())
                .extracting(worker -> worker.engine().blocks())
                .containsExactly(10, 10, 10, 20, 20, 20);
        assertThat(resized.workers()).allMatch(worker -> worker.joinsAt().isZero());
    }
}
