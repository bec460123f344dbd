package io.warmpath.server.engine.events;

import io.warmpath.log.FaultLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One thread that serves any number of sockets, at a cost that follows how many are busy. */
final class EventLoop implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EventLoop.class);

    static final long IDLE = Long.MAX_VALUE;

    /**
     * The rest between rounds. It gathers a busy fleet's messages into fewer wake-ups, and keeps us from spinning on a
     * signal that JeroMQ's thread has raised but not yet accounted for.
     */
    private static final long REST_NANOS = 300_000;

    private static final long RETRY_NANOS = Duration.ofSeconds(1).toNanos();

    interface Task {
        /** Does a bounded amount of work. Returns the nanoseconds until it must run again unasked, or {@link #IDLE}. */
        long run(long nowNanos);
    }

    private final Selector selector;
    private final Thread thread = new Thread(this::serve, "kv-events");
    private final Queue<Task> woken = new ConcurrentLinkedQueue<>();
    private final Map<Task, Long> dueAtNanos = new HashMap<>();
    private volatile boolean closed;

    EventLoop() {
        try {
            selector = Selector.open();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        thread.setDaemon(true);
        thread.start();
    }

    /** Runs the task soon. For any thread. */
    void wake(Task task) {
        woken.add(task);
        selector.wakeup();
    }

    /** Runs the task whenever the link may have a message, until {@link #discard}. */
    void watch(ZmqConnection link, Task task) {
        try {
            link.signal().register(selector, SelectionKey.OP_READ, task);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void discard(ZmqConnection link) {
        SelectionKey key = link.signal().keyFor(selector);
        if (key != null) {
            key.cancel();
        }
        link.close();
    }

    /** Returns once tasks that were already woken have run. */
    @Override
    public void close() {
        closed = true;
        selector.wakeup();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void serve() {
        try (selector) {
            for (boolean last = false; !last; ) {
                last = closed;
                boolean atOnce = last;
                FaultLog.supervise(
                        LOG,
                        "Waiting for KV events failed; trying again",
                        () -> awaitWork(atOnce).forEach(this::run));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Set<Task> awaitWork(boolean atOnce) {
        long waitNanos = atOnce ? 0 : IDLE;
        long now = System.nanoTime();
        for (long dueAt : dueAtNanos.values()) {
            waitNanos = Math.min(waitNanos, dueAt - now);
        }
        Set<Task> ready = new LinkedHashSet<>();
        try {
            if (waitNanos <= 0) {
                selector.selectNow(key -> ready.add((Task) key.attachment()));
            } else {
                LockSupport.parkNanos(REST_NANOS);
                long waitMillis = waitNanos == IDLE ? 0 : TimeUnit.NANOSECONDS.toMillis(waitNanos) + 1;
                selector.select(key -> ready.add((Task) key.attachment()), waitMillis);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        for (Task task = woken.poll(); task != null; task = woken.poll()) {
            ready.add(task);
        }
        long later = System.nanoTime();
        dueAtNanos.forEach((task, dueAt) -> {
            if (dueAt - later <= 0) {
                ready.add(task);
            }
        });
        return ready;
    }

    private void run(Task task) {
        long now = System.nanoTime();
        long delay;
        try {
            delay = task.run(now);
        } catch (RuntimeException | Error e) {
            // Running out of file descriptors, say, must not end the other workers' streams.
            LOG.error("Failed to read KV events; trying again", e);
            delay = RETRY_NANOS;
        }
        if (delay == IDLE) {
            dueAtNanos.remove(task);
        } else {
            dueAtNanos.put(task, now + delay);
        }
    }
}
