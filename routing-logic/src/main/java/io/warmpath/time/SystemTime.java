package io.warmpath.time;

import io.warmpath.log.FaultLog;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** Real time, in this machine's zone. */
public final class SystemTime implements TimeSource, AutoCloseable {
    private final ScheduledThreadPoolExecutor timer;

    public SystemTime(ThreadFactory threads) {
        timer = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
        timer.setRemoveOnCancelPolicy(true);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public ZonedDateTime now() {
        return ZonedDateTime.now(ZoneId.systemDefault());
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        Future<?> scheduled = timer.schedule(() -> runLogged(task), delayNanos, TimeUnit.NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    /** The executor would keep a failure to itself. */
    private static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (Throwable fault) {
            FaultLog.report(LoggerFactory.getLogger(SystemTime.class), "A timer failed", fault);
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
