package io.warmpath.server.extproc;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BodyGateTest {
    private static final int MIB = 1 << 20;

    private final Clock clock = new Clock();
    private final BodyGate gate = new BodyGate(clock, 1L << 30);
    private final List<String> woken = new ArrayList<>();

    private static final class Clock implements TimeSource {
        private final Map<Runnable, Long> dueNanos = new LinkedHashMap<>();
        private long nowNanos;

        @Override
        public long nanoTime() {
            return nowNanos;
        }

        @Override
        public ZonedDateTime now() {
            throw new UnsupportedOperationException();
        }

        @Override
        public Runnable schedule(long delayNanos, Runnable task) {
            dueNanos.put(task, nowNanos + delayNanos);
            return () -> dueNanos.remove(task);
        }

        void passMillis(int millis) {
            for (int i = 0; i < millis; i++) {
                nowNanos += 1_000_000;
                List.copyOf(dueNanos.keySet()).stream()
                        .filter(task -> dueNanos.getOrDefault(task, Long.MAX_VALUE) <= nowNanos)
                        .forEach(task -> {
                            dueNanos.remove(task);
                            task.run();
                        });
            }
        }
    }

    private BodyGate.Turn enter(String name, int mebibytes, int patienceMillis) {
        return gate.enter((long) mebibytes * MIB, Duration.ofMillis(patienceMillis), () -> woken.add(name));
    }

    @Test
    void turnsComeInOrderOfArrivalAndNoneIsLostWithAClientThatLeaves() {
        BodyGate.Turn first = enter("first", 30, 9000);
        assertThat(enter("second", 4, 9000).isHeld()).isTrue();
        BodyGate.Turn leaver = enter("leaver", 8, 9000);
        enter("large", 8, 9000);
        assertThat(enter("small", 1, 9000).isHeld()).as("though it would fit").isFalse();

        leaver.end();
        first.end();
        clock.passMillis(1);
        assertThat(woken).containsExactly("large", "small");
    }

    @Test
    void aSlowUploadHoldsUpNobodyAndAnImpatientRequestLosesItsPlace() {
        BodyGate.Turn silent = enter("silent", 8, 9000);
        BodyGate.Turn arriving = enter("arriving", 8, 9000);
        arriving.bodyIsArriving();
        BodyGate.Turn impatient = enter("impatient", 8, 100);
        BodyGate.Turn patient = enter("patient", 8, 9000);

        clock.passMillis(400);
        assertThat(woken).containsExactly("impatient", "patient");
        assertThat(List.of(silent, arriving, impatient, patient))
                .extracting(BodyGate.Turn::isHeld)
                .containsExactly(true, true, false, true);
    }

    @Test
    void slowUploadsAreBoundedTooUntilTheirTurnsLapse() {
        List<BodyGate.Turn> turns =
                IntStream.range(0, 10).mapToObj(i -> enter("slow", 8, 9000)).toList();

        clock.passMillis(4000);
        assertThat(turns).filteredOn(BodyGate.Turn::wasGranted).hasSize(8);
        clock.passMillis(3000);
        assertThat(turns).allMatch(BodyGate.Turn::wasGranted);
        assertThat(turns.get(0).isHeld()).isFalse();
    }
}
