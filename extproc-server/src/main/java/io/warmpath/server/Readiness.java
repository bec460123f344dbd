package io.warmpath.server;

import io.warmpath.server.pools.Pools;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.replicas.ReplicaLink;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Waits until routing would be well informed. Only discovery is waited for without end. */
final class Readiness {
    /** One slow worker or hub must not keep the others from being routed to. */
    private static final Duration FOR_WORKERS = Duration.ofSeconds(10);

    private static final Duration FOR_REPLAYS = Duration.ofSeconds(60);
    private static final Duration FOR_REPLICAS = Duration.ofSeconds(10);
    private static final Duration FOR_EVER = Duration.ofDays(36_500);
    private static final long POLL_MILLIS = 20;

    private Readiness() {}

    static void await(Pools pools, @Nullable ReplicaLink replicas) throws InterruptedException {
        await(() -> pools.all().stream().allMatch(WorkerPool::isDiscovered), FOR_EVER);
        await(() -> pools.all().stream().allMatch(pool -> pool.monitor().hasSettled()), FOR_WORKERS);
        await(() -> pools.all().stream().noneMatch(pool -> pool.monitor().isReplaying()), FOR_REPLAYS);
        if (replicas != null) {
            replicas.start(pools::all);
            await(replicas::hasCaughtUp, FOR_REPLICAS);
        }
    }

    private static void await(BooleanSupplier condition, Duration patience) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean() && System.nanoTime() - start < patience.toNanos()) {
            Thread.sleep(POLL_MILLIS);
        }
    }
}
