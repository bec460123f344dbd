package io.warmpath.e2e.faults;

import io.warmpath.gateway.BodyMode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("soak")
class NeverWorseSoakIT {
    @Test
    @Timeout(900)
    void overManySchedulesInBothBodyModes() throws Exception {
        List<Comparison.Result> results =
                new ArrayList<>(Comparison.run(IntStream.range(11, 23), 150, BodyMode.BUFFERED, 0));
        results.addAll(Comparison.run(IntStream.range(23, 35), 150, BodyMode.DUPLEX, 0));
        new Comparison(results).assertWarmpathIsNeverWorse();
    }

    /** Envoy alone sends nothing to prefill workers, so their faults cost it nothing. */
    @Test
    @Timeout(900)
    void onSplitFleetsInBothBodyModes() throws Exception {
        List<Comparison.Result> results =
                new ArrayList<>(Comparison.run(IntStream.range(41, 47), 100, BodyMode.BUFFERED, 2));
        results.addAll(Comparison.run(IntStream.range(47, 53), 100, BodyMode.DUPLEX, 2));
        new Comparison(results).assertWarmpathIsNeverWorse();
    }
}
