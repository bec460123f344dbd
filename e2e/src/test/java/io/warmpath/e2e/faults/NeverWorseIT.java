package io.warmpath.e2e.faults;

import io.warmpath.gateway.BodyMode;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Its six servers and twelve Envoys need the cores, or requests fail for want of CPU and not from a fault. */
@Tag("alone")
class NeverWorseIT {
    @Test
    void underSeededFaultsWarmpathFailsFewerRequestsThanEnvoyAlone() throws Exception {
        int first = Integer.getInteger("faults.seed", 1);
        new Comparison(Comparison.run(IntStream.range(first, first + 6), 60, BodyMode.BUFFERED, 0))
                .assertWarmpathIsNeverWorse();
    }
}
