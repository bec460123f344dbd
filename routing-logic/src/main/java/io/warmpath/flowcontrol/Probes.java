package io.warmpath.flowcontrol;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.fleet.Worker;
import io.warmpath.index.LruMap;
import java.time.Duration;
import java.util.Map;

/**
 * Says when a worker may take a request that it is predicted to be late for. A worker that gets no requests could not
 * otherwise show that it is faster than we have learned, as after a stall. An idle worker is tried now and then. While it
 * turns out much faster than predicted, it is tried again at once, and all its responses are timed. Thread-safe.
 */
final class Probes {
    private static final long INTERVAL_NANOS = Duration.ofSeconds(10).toNanos();
    private static final int UNDERRATED_RATIO = 2;
    private static final int MOST_SERVERS = 4096;

    private record State(long dueAtNanos, boolean underrated) {}

    /** By address, so the ranks of a server take turns. */
    @GuardedBy("this")
    private final Map<String, State> byServer = new LruMap<>(MOST_SERVERS);

    synchronized boolean isDue(Worker worker, long nowNanos) {
        boolean isIdle = worker.load().requests(nowNanos) == 0;
        State state = byServer.get(worker.id().address());
        return state == null ? isIdle : nowNanos - state.dueAtNanos() >= 0 && (isIdle || state.underrated());
    }

    synchronized boolean isUnderrated(Worker worker) {
        State state = byServer.get(worker.id().address());
        return state != null && state.underrated();
    }

    synchronized void sent(Worker worker, long nowNanos) {
        byServer.put(worker.id().address(), new State(nowNanos + INTERVAL_NANOS, isUnderrated(worker)));
    }

    /** For any request's first token, from its dispatch. */
    synchronized void observed(Worker worker, long tookNanos, long predictedNanos, long nowNanos) {
        if (tookNanos * UNDERRATED_RATIO < predictedNanos) {
            byServer.put(worker.id().address(), new State(nowNanos, true));
        } else {
            byServer.computeIfPresent(worker.id().address(), (address, state) -> new State(state.dueAtNanos(), false));
        }
    }
}
