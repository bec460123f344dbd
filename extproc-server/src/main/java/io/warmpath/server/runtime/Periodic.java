package io.warmpath.server.runtime;

import io.warmpath.log.FaultLog;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/** A thread that repeats a task, whatever the task throws. A plain executor would stop in silence. */
public final class Periodic implements AutoCloseable {
    private final ScheduledExecutorService timer;

    public Periodic(String purpose) {
        timer = Executors.newSingleThreadScheduledExecutor(Threads.named(purpose));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the task is supervised
    public void start(Duration delay, Duration period, Logger log, String onFailure, Runnable task) {
        timer.scheduleWithFixedDelay(
                () -> FaultLog.supervise(log, onFailure, task),
                delay.toMillis(),
                period.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
