package io.warmpath.router;

import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.PriorityQueue;

/** A clock that moves only when told to. */
final class VirtualTime implements TimeSource {
    private record Timer(long dueNanos, Runnable task) {}

    private final PriorityQueue<Timer> timers = new PriorityQueue<>(Comparator.comparingLong(Timer::dueNanos));
    private volatile long nowNanos = 1;

    @Override
    public long nanoTime() {
        return nowNanos;
    }

    @Override
    public ZonedDateTime now() {
        return Instant.EPOCH.plusNanos(nowNanos).atZone(ZoneOffset.UTC);
    }

    @Override
    public synchronized Runnable schedule(long delayNanos, Runnable task) {
        Timer timer = new Timer(nowNanos + delayNanos, task);
        timers.add(timer);
        return () -> cancel(timer);
    }

    private synchronized void cancel(Timer timer) {
        timers.remove(timer);
    }

    synchronized void advance(Duration time) {
        nowNanos += time.toNanos();
        while (!timers.isEmpty() && timers.peek().dueNanos() <= nowNanos) {
            timers.remove().task().run();
        }
    }
}
