package io.warmpath.simulation.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ArrivalsTest {
    private static final long ANSWER_NANOS = 100_000_000;

    private final Agenda agenda = new Agenda();
    private final Map<Long, Long> sentMillis = new TreeMap<>();
    private Arrivals arrivals;

    /** Every answer takes 100 ms. */
    private void play(ListedWorkload workload, int untilSent) {
        arrivals = new Arrivals(workload.open(1), agenda, request -> {
            sentMillis.put(request.number(), agenda.nanoTime() / 1_000_000);
            agenda.after(ANSWER_NANOS, () -> arrivals.ended(request));
        });
        arrivals.start();
        while (sentMillis.size() < untilSent) {
            agenda.runNext();
        }
    }

    @Test
    void aRequestFollowsTheLastOfThoseItWaitsFor() {
        play(
                new ListedWorkload()
                        .at(0, 1, 1)
                        .add(List.of(0L), 10, 1, 1)
                        .add(List.of(0L), 50, 1, 1)
                        .add(List.of(1L, 2L), 5, 1, 1)
                        .at(1000, 1, 1)
                        .add(List.of(3L), 2000, 1, 1),
                6);

        // The last is read only after the one it waits for has ended, at 355 ms.
        assertThat(sentMillis.values()).containsExactly(0L, 110L, 150L, 255L, 1000L, 2355L);
    }

    @Test
    void theTraceIsReadOnlyAsItIsPlayed() {
        ListedWorkload workload = new ListedWorkload();
        IntStream.range(0, 1000).forEach(second -> workload.at(second * 1000L, 1, 1));

        play(workload, 10);

        assertThat(workload.read).isEqualTo(11);
    }
}
