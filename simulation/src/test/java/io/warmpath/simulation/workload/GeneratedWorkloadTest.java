package io.warmpath.simulation.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.warmpath.simulation.trace.TraceRequest;
import io.warmpath.simulation.workload.GeneratedWorkload.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class GeneratedWorkloadTest {
    private static final double RATE = 20;

    private static List<TraceRequest> requests(Kind kind, long seed, long count) {
        return Stream.generate(new GeneratedWorkload(kind, 4, seed).open(RATE)::next)
                .limit(count)
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"AGENTS, 0.85, 0.95", "TENANTS, 0.7, 0.9", "HOT_PREFIX, 0.88, 0.95", "NO_REUSE, 0, 0"})
    void eachKindHasItsReuseAndTheRateAskedFor(Kind kind, double leastReuse, double mostReuse) {
        List<TraceRequest> requests = requests(kind, 1, 4000);
        long[] ids = requests.stream()
                .flatMapToLong(request -> Arrays.stream(request.prompt().ids()))
                .toArray();
        long lastStartNanos = requests.stream()
                .filter(request -> request.after().isEmpty())
                .mapToLong(TraceRequest::delayNanos)
                .max()
                .orElseThrow();

        assertThat(1 - (double) Arrays.stream(ids).distinct().count() / ids.length)
                .isBetween(leastReuse, mostReuse);
        assertThat(requests.size() * 1e9 / (double) lastStartNanos).isCloseTo(RATE, withinPercentage(12));
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void theSeedDecidesTheTraffic(Kind kind) {
        assertThat(requests(kind, 1, 20))
                .usingRecursiveComparison()
                .isEqualTo(requests(kind, 1, 20))
                .isNotEqualTo(requests(kind, 2, 20));
    }

    @Test
    void someAgentsWaitForSeveralSubagents() {
        assertThat(requests(Kind.AGENTS, 1, 500))
                .anyMatch(request -> request.after().size() == 3)
                .allMatch(request -> request.after().stream().allMatch(earlier -> earlier < request.number()));
    }
}
