package io.warmpath.simulation.replay;

import io.warmpath.time.TimeSource;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.concurrent.atomic.AtomicReference;

/** Virtual time. Tasks due at the same moment run in the order in which they were scheduled. */
final class Agenda implements TimeSource {
    private record Entry(long dueNanos, long order, Runnable task) implements Comparable<Entry> {
        @Override
        public int compareTo(Entry other) {
            return dueNanos != other.dueNanos
                    ? Long.compare(dueNanos, other.dueNanos)
                    : Long.compare(order, other.order);
        }
    }

    private final PriorityQueue<Entry> entries = new PriorityQueue<>();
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
        add(nowNanos + delayNanos, () -> Objects.requireNonNull(pending.get()).run());
        return () -> pending.set(() -> {});
    }

    /** A time that has passed means now. */
    void at(long dueNanos, Runnable task) {
        add(dueNanos, task);
    }

    void after(long delayNanos, Runnable task) {
        add(nowNanos + delayNanos, task);
    }

    private void add(long dueNanos, Runnable task) {
        entries.add(new Entry(Math.max(nowNanos, dueNanos), scheduled++, task));
    }

    void runNext() {
        Entry entry = entries.remove();
        nowNanos = entry.dueNanos();
        entry.task().run();
    }
}
