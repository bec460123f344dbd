package io.warmpath.simulation.trace;

import io.warmpath.api.QueueHints;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Mooncake's format, a request on each line, with Dynamo's extensions. A row waits for those in {@code wait_for} if it
 * has that field, and otherwise for the row before it in its session.
 */
final class MooncakeTrace implements Trace {
    static final int MAX_CLASSES = 32;
    private static final int TOKENS_PER_ID = 512;
    private static final double MAX_MILLIS = (double) Duration.ofDays(31).toMillis();

    private record Turn(long number, double millis) {}

    private final JsonLines lines;
    private final double nanosPerMilli;
    private final Recent<String, Turn> lastTurns = new Recent<>();
    private final Recent<String, Turn> byRequestId = new Recent<>();
    private final Set<String> classes = new HashSet<>();
    private long rows;
    private double originMillis;
    private double lastStartMillis;
    private double spanMillis;

    /** All times are divided by the speed. */
    MooncakeTrace(JsonLines lines, double speed) {
        this.lines = lines;
        this.nanosPerMilli = 1e6 / speed;
    }

    /** From the first request to the latest read so far, if answers took no time. */
    double spanSeconds() {
        return spanMillis / 1000;
    }

    @Override
    public @Nullable TraceRequest next() {
        Fields row = lines.next();
        if (row == null) {
            return null;
        }
        // An engine always produces one token.
        int outputTokens = Math.max(1, row.tokens(row.either("output_length", "output_tokens"), 0));
        TracePrompt prompt = prompt(row, outputTokens);
        QueueHints hints = hints(row);
        String session = row.name("session_id");
        List<Turn> after = predecessors(row, session);
        double readyMillis = after.stream().mapToDouble(Turn::millis).max().orElse(0);
        double delayMillis = after.isEmpty() ? startMillis(row) : delayMillis(row, readyMillis);

        Turn turn = new Turn(rows++, readyMillis + delayMillis);
        if (turn.millis() > MAX_MILLIS) {
            throw row.fault(timestamp(row), "more than 31 days after the first row; times are in milliseconds");
        }
        spanMillis = Math.max(spanMillis, turn.millis());
        remember(turn, session, row.name("request_id"));
        return new TraceRequest(
                turn.number(),
                after.stream().map(Turn::number).toList(),
                Math.round(delayMillis * nanosPerMilli),
                prompt,
                outputTokens,
                session,
                hints);
    }

    private static TracePrompt prompt(Fields row, int outputTokens) {
        int tokens = row.tokens(row.either("input_length", "input_tokens"), 1);
        int tokensPerId = row.has("block_size") ? row.tokens("block_size", 1) : TOKENS_PER_ID;
        long[] ids = row.ids("hash_ids");
        int needed = (tokens + tokensPerId - 1) / tokensPerId;
        // Some traces also name the output's blocks. More than that means another block size.
        if (ids.length < needed || ids.length > (tokens + outputTokens + tokensPerId - 1) / tokensPerId) {
            throw row.fault(
                    "hash_ids",
                    tokens + " tokens need " + needed + ", not " + ids.length
                            + "; give block_size if an id does not stand for " + tokensPerId + " tokens");
        }
        TracePrompt prompt = new TracePrompt(tokens, ids, tokensPerId);
        return ids.length > needed ? prompt.continuedBy(ids, outputTokens) : prompt;
    }

    private QueueHints hints(Fields row) {
        return new QueueHints(
                requestClass(row),
                null,
                row.name("tenant"),
                row.has("priority")
                        ? Integer.valueOf((int) row.whole("priority", Integer.MIN_VALUE, Integer.MAX_VALUE))
                        : null,
                row.has("strict_priority") ? Long.valueOf(row.whole("strict_priority", 0, 0xFFFF_FFFFL)) : null);
    }

    private List<Turn> predecessors(Fields row, @Nullable String session) {
        if (!row.has("wait_for")) {
            Turn previous = session == null ? null : lastTurns.get(session);
            return previous == null ? List.of() : List.of(previous);
        }
        List<Turn> turns = new ArrayList<>();
        for (String id : row.names("wait_for")) {
            Turn turn = byRequestId.get(id);
            if (turn == null) {
                throw row.fault(
                        "wait_for",
                        "none of the " + Recent.LIMIT + " rows before this has the request_id " + Fields.printable(id));
            }
            turns.add(turn);
        }
        return turns;
    }

    private double startMillis(Fields row) {
        String field = timestamp(row);
        if (!row.has(field) && (row.has("session_id") || row.has("request_id"))) {
            return lastStartMillis;
        }
        if (rows == 0) {
            originMillis = row.time(field);
        }
        double millis = row.time(field) - originMillis;
        if (millis < lastStartMillis) {
            throw row.fault(field, "earlier than that of a row before it; sort the trace by time");
        }
        lastStartMillis = millis;
        return millis;
    }

    private double delayMillis(Fields row, double readyMillis) {
        String delay = row.either("delay", "delay_ms");
        double recordedGap = Math.max(0, row.timeOrZero(timestamp(row)) - originMillis - readyMillis);
        boolean stated = row.has(delay) || row.has("wait_for");
        return (stated ? row.timeOrZero(delay) : recordedGap) + row.timeOrZero("tool_wait_ms");
    }

    private static String timestamp(Fields row) {
        return row.either("timestamp", "created_time");
    }

    private void remember(Turn turn, @Nullable String session, @Nullable String requestId) {
        if (session != null) {
            lastTurns.put(session, turn);
        }
        if (requestId != null) {
            byRequestId.put(requestId, turn);
        }
    }

    private @Nullable String requestClass(Fields row) {
        String name = row.name("policy_class");
        if (name != null && classes.add(name) && classes.size() > MAX_CLASSES) {
            throw row.fault("policy_class", "a trace may have at most " + MAX_CLASSES + " classes");
        }
        return name;
    }

    @Override
    public void close() {
        lines.close();
    }
}
