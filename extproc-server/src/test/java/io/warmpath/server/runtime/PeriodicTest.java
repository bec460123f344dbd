package io.warmpath.server.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.slf4j.helpers.NOPLogger;

class PeriodicTest {
    @Test
    void aTaskRunsAgainWhateverItThrew() throws InterruptedException {
        CountDownLatch runs = new CountDownLatch(3);
        try (Periodic timer = new Periodic("test")) {
            timer.start(Duration.ZERO, Duration.ofMillis(1), NOPLogger.NOP_LOGGER, "It failed", () -> {
                runs.countDown();
                throw new StackOverflowError();
            });
            assertThat(runs.await(30, TimeUnit.SECONDS)).isTrue();
        }
    }
}
