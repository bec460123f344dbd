package io.warmpath.simulation.trace;

import io.warmpath.settings.InvalidSettingException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A trace on disk, in either format. It is streamed anew for each replay. */
public final class TraceFile implements Workload {
    /** For traces that do not say when their requests were sent. */
    private static final double UNTIMED_RATE = 1;

    private final Path file;
    private final boolean sessions;
    private final long requests;
    private final double naturalRate;

    /** Reads the whole file once, so that a wrong row is an {@link InvalidSettingException} before any replay. */
    public TraceFile(Path file) {
        if (!Files.isRegularFile(file)) {
            throw new InvalidSettingException(
                    file + ": " + (Files.exists(file) ? "not a regular file" : "no such file"));
        }
        this.file = file;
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

    private Trace openAtSpeed(double speed) {
        JsonLines lines = new JsonLines(file);
        return sessions ? new SessionTrace(lines, speed * UNTIMED_RATE) : new MooncakeTrace(lines, speed);
    }
}
