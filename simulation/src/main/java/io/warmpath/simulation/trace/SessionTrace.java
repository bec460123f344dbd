package io.warmpath.simulation.trace;

import io.warmpath.api.QueueHints;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Queue;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * The Weka format: an agent's session on each line, whose requests may nest those of subagents.
 *
 * <p>Sessions carry no start time, so each starts when the requests before it would have been sent at the rate asked
 * for. A request waits for the one before it, and for the subagents that had ended by then in the recording.
 */
final class SessionTrace implements Trace {
    /** A person's lunch break would leave the fleet idle for most of a replay. */
    private static final double MAX_PAUSE_SECONDS = 60;

    private static final int MAX_DEPTH = 8;

    private record Ended(long number, double seconds) {}

    /** Ids of local scope mean nothing outside their session, so each session's are moved by an offset. */
    private record Session(String name, int tokensPerId, long idOffset, long startNanos) {}

    private final JsonLines lines;
    private final double requestsPerSecond;
    private final Queue<TraceRequest> ready = new ArrayDeque<>();
    private long requests;

    SessionTrace(JsonLines lines, double requestsPerSecond) {
        this.lines = lines;
        this.requestsPerSecond = requestsPerSecond;
    }

    @Override
    public @Nullable TraceRequest next() {
        while (ready.isEmpty()) {
            Fields line = lines.next();
            if (line == null) {
                return null;
            }
            readAgent(session(line), line.objects("requests"), null, 0, 0);
        }
        return ready.remove();
    }

    private Session session(Fields line) {
        String scope =
                Objects.requireNonNullElse(line.name("hash_id_scope"), "local").toLowerCase(Locale.ROOT);
        if (!scope.equals("local") && !scope.equals("global")) {
            throw line.fault("hash_id_scope", "expected local or global, not " + Fields.printable(scope));
        }
        return new Session(
                Objects.requireNonNullElse(line.name("id"), "session-" + requests),
                line.tokens("block_size", 1),
                scope.equals("local") ? new SplittableRandom(requests).nextLong() : 0,
                Math.round((double) requests / requestsPerSecond * 1e9));
    }

    /** Returns the agent's last request, or its parent's if it made none. */
    private @Nullable Ended readAgent(
            Session session, List<Fields> entries, @Nullable Ended parent, double originSeconds, int depth) {
        Ended previous = parent;
        List<Ended> subagents = new ArrayList<>();
        for (Fields entry : entries) {
            double seconds = originSeconds + entry.time("t");
            if ("subagent".equalsIgnoreCase(entry.name("type"))) {
                Ended last = readSubagent(session, entry, previous, seconds, depth + 1);
                if (last != null) {
                    subagents.add(last);
                }
                continue;
            }
            List<Ended> after = new ArrayList<>(subagents);
            after.removeIf(subagent -> subagent.seconds() > seconds);
            subagents.removeAll(after);
            if (previous != null) {
                after.add(previous);
            }
            previous = readRequest(session, entry, after, seconds);
        }
        return previous;
    }

    private @Nullable Ended readSubagent(
            Session session, Fields entry, @Nullable Ended parent, double seconds, int depth) {
        if (depth > MAX_DEPTH) {
            throw entry.fault("requests", "subagents may nest at most " + MAX_DEPTH + " deep");
        }
        List<Fields> entries = entry.objects("requests");
        // A request cannot precede its subagent, so such times count from the subagent's start.
        boolean relative = !entries.isEmpty() && entries.get(0).time("t") < seconds;
        return readAgent(session, entries, parent, relative ? seconds : 0, depth);
    }

    private Ended readRequest(Session session, Fields entry, List<Ended> after, double seconds) {
        int tokens = entry.tokens("in", 1);
        long[] ids = entry.ids("hash_ids");
        int fullBlocks = tokens / session.tokensPerId();
        if (ids.length < fullBlocks) {
            throw entry.fault("hash_ids", tokens + " tokens need " + fullBlocks + ", not " + ids.length);
        }
        Arrays.setAll(ids, i -> ids[i] + session.idOffset());
        double pause =
                seconds - after.stream().mapToDouble(Ended::seconds).max().orElse(0);
        ready.add(new TraceRequest(
                requests,
                after.stream().map(Ended::number).distinct().toList(),
                after.isEmpty()
                        ? session.startNanos()
                        : Math.round(Math.min(MAX_PAUSE_SECONDS, Math.max(0, pause)) * 1e9),
                new TracePrompt(tokens, ids, session.tokensPerId()),
                Math.max(1, entry.tokens("out", 0)),
                session.name(),
                QueueHints.NONE));
        return new Ended(requests++, seconds + entry.timeOrZero("api_time"));
    }

    @Override
    public void close() {
        lines.close();
    }
}
