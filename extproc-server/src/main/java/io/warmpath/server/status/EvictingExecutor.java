package io.warmpath.server.status;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.server.runtime.Threads;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Gives each HTTP exchange a thread, and past a limit interrupts the oldest, which closes its connection. The JDK's server
 * reads and writes on these threads, so clients that stall would otherwise keep everyone else out.
 */
final class EvictingExecutor implements Executor, AutoCloseable {
    private static final int MAX_EXCHANGES = 64;

    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("status"));

    @GuardedBy("this")
    private final Deque<Future<?>> running = new ArrayDeque<>();

    @Override
    public synchronized void execute(Runnable exchange) {
        running.removeIf(Future::isDone);
        if (running.size() == MAX_EXCHANGES) {
            running.removeFirst().cancel(true);
        }
        running.addLast(threads.submit(exchange));
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
