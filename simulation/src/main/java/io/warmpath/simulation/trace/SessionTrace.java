package io.warmpath.simulation.trace;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A file of agent sessions, played once. Sessions carry no start time, so each starts when the requests before it would
 * have been sent at the rate asked for.
 */
final class SessionTrace implements Trace {
    private final JsonLines lines;
    private final double requestsPerSecond;
    private final Duration maxPause;
    private final Queue<TraceRequest> ready = new ArrayDeque<>();
    private long requests;

    SessionTrace(JsonLines lines, double requestsPerSecond, Duration maxPause) {
        this.lines = lines;
        this.requestsPerSecond = requestsPerSecond;
        this.maxPause = maxPause;
    }

    @Override
    public @Nullable TraceRequest next() {
        while (ready.isEmpty()) {
            Fields line = lines.next();
            if (line == null) {
                return null;
            }
            long startNanos = Math.round((double) requests / requestsPerSecond * 1e9);
            ready.addAll(SessionReader.read(line, "session-" + requests).play(requests, 0, startNanos, maxPause));
            requests += ready.size();
        }
        return ready.remove();
    }

    @Override
    public void close() {
        lines.close();
    }
}
