package io.warmpath.simulation.replay;

import io.warmpath.time.TimeSource;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.concurrent.atomic.AtomicReference;

/** Virtual time. Tasks due at the same moment run in the order in which they were scheduled. */
final class Agenda implements TimeSource {
    private record Entry(long dueNanos, long order, Runnable task) {}

    private final PriorityQueue<Entry> entries =
            new PriorityQueue<>(Comparator.comparingLong(Entry::dueNanos).thenComparingLong(Entry::order));
    private long nowNanos;
    private long scheduled;

    @Override
    public long nanoTime() {
        return nowNanos;
    }

    @Override
    public ZonedDateTime now() {
        return Instant.EPOCH.plusNanos(nowNanos).atZone(ZoneOffset.UTC);
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        // Taking an entry out of the heap would cost a search, so a cancelled one stays and does nothing.
        AtomicReference<Runnable> pending = new AtomicReference<>(task);
        after(delayNanos, () -> Objects.requireNonNull(pending.get()).run());
        return () -> pending.set(() -> {});
    }

    /** A time that has passed means now. */
    void at(long dueNanos, Runnable task) {
        entries.add(new Entry(Math.max(nowNanos, dueNanos), scheduled++, task));
    }

    void after(long delayNanos, Runnable task) {
        at(nowNanos + delayNanos, task);
    }

    void runNext() {
        Entry entry = entries.remove();
        nowNanos = entry.dueNanos();
        entry.task().run();
    }
}
