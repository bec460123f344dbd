package io.warmpath.simulation.worker;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.simulation.engine.CacheEvent;
import io.warmpath.simulation.engine.EngineModel;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.EngineStats;
import io.warmpath.simulation.engine.Sequence;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Runs an {@link EngineModel} against the wall clock, on a thread of its own. Thread-safe. */
final class RealTimeEngine implements AutoCloseable {
    /** Oversleeping is made up in later passes, but a long stall is not: that would be a burst of impossible speed. */
    private static final long MAX_CATCH_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    @GuardedBy("this")
    private final EngineModel model;

    private final Consumer<List<CacheEvent>> publisher;
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

    @GuardedBy("this")
    private boolean closed;

    RealTimeEngine(EngineSpec spec, Consumer<List<CacheEvent>> publisher) {
        this.model = new EngineModel(spec, ThreadLocalRandom.current().nextLong());
        this.publisher = publisher;
        WorkerThreads.start("engine", this::run);
    }

    synchronized void submit(Sequence sequence) {
        model.submit(sequence);
        notifyAll();
    }

    synchronized void cancel(Sequence sequence) {
        model.cancel(sequence);
    }

    synchronized long cachedBlocks() {
        return model.cachedBlocks();
    }

    synchronized EngineStats stats() {
        return model.stats();
    }

    /** Returns once nothing more will be published. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            notifyAll();
        }
        stopped.join();
    }

    private synchronized void run() {
        try {
            long passEnd = System.nanoTime();
            while (!closed) {
                if (!model.hasWork()) {
                    wait();
                    passEnd = System.nanoTime();
                    continue;
                }
                long earliestStart = System.nanoTime() - MAX_CATCH_UP_NANOS;
                passEnd = (passEnd - earliestStart < 0 ? earliestStart : passEnd) + model.startPass();
                waitUntil(passEnd);
                List<CacheEvent> events = model.finishPass();
                if (!events.isEmpty()) {
                    publisher.accept(events);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            stopped.complete(true);
        }
    }

    /** Waiting frees the lock, so requests can arrive and leave during a pass. */
    private synchronized void waitUntil(long deadline) throws InterruptedException {
        for (long left = deadline - System.nanoTime(); left > 0 && !closed; left = deadline - System.nanoTime()) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }
}
