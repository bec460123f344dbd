package io.warmpath.simulation.trace;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.settings.InvalidSettingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A trace on disk, in either format. It is streamed anew for each replay, except that a closed loop keeps its sessions. */
public final class TraceFile implements Workload {
    /** At a fixed rate, a person's lunch break would leave the fleet idle for most of a replay. */
    public static final Duration USUAL_MAX_PAUSE = Duration.ofMinutes(1);

    /** For traces that do not say when their requests were sent. */
    private static final double UNTIMED_RATE = 1;

    private final Path file;
    private final boolean sessions;
    private final long requests;
    private final double naturalRate;
    private final Duration maxPause;

    @GuardedBy("this")
    private final List<RecordedSession> recorded = new ArrayList<>();

    public TraceFile(Path file) {
        this(file, USUAL_MAX_PAUSE);
    }

    /** Reads the whole file once, so that a wrong row is an {@link InvalidSettingException} before any replay.
     *
     * @param maxPause what longer pauses in agent sessions are cut to
     */
    public TraceFile(Path file, Duration maxPause) {
        requireRegular(file);
        this.file = file;
        this.maxPause = maxPause;
        try (JsonLines lines = new JsonLines(file)) {
            Fields first = lines.next();
            this.sessions = first != null && first.has("requests");
        }
        try (Trace trace = openAtSpeed(1)) {
            long count = 0;
            while (trace.next() != null) {
                count++;
            }
            double seconds = trace instanceof MooncakeTrace timed ? timed.spanSeconds() : 0;
            this.requests = count;
            this.naturalRate = seconds > 0 ? (double) count / seconds : UNTIMED_RATE;
        }
        if (requests == 0) {
            throw new InvalidSettingException(file + ": holds no requests");
        }
    }

    static void requireRegular(Path file) {
        if (!Files.isRegularFile(file)) {
            throw new InvalidSettingException(
                    file + ": " + (Files.exists(file) ? "not a regular file" : "no such file"));
        }
    }

    @Override
    public String name() {
        return String.valueOf(file.getFileName());
    }

    @Override
    public long requests() {
        return requests;
    }

    @Override
    public double naturalRate() {
        return naturalRate;
    }

    @Override
    public Trace open(double requestsPerSecond) {
        return openAtSpeed(requestsPerSecond / naturalRate);
    }

    @Override
    public synchronized Sessions sessions(long seed) {
        if (!sessions) {
            return Workload.super.sessions(seed);
        }
        if (recorded.isEmpty()) {
            try (JsonLines lines = new JsonLines(file)) {
                for (Fields line = lines.next(); line != null; line = lines.next()) {
                    recorded.add(SessionReader.read(line, "session-" + recorded.size()));
                }
            }
            recorded.removeIf(session -> session.turns().isEmpty());
        }
        return new ShuffledSessions(recorded, maxPause, seed);
    }

    public boolean holdsSessions() {
        return sessions;
    }

    private Trace openAtSpeed(double speed) {
        JsonLines lines = new JsonLines(file);
        return sessions ? new SessionTrace(lines, speed * UNTIMED_RATE, maxPause) : new MooncakeTrace(lines, speed);
    }
}
