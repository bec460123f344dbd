package io.warmpath.simulation.trace;

import io.warmpath.api.QueueHints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one line of the Weka format: an agent's session, whose requests may nest those of subagents. A request waits for
 * the one before it, and for the subagents that had ended by then in the recording.
 */
final class SessionReader {
    private static final int MAX_DEPTH = 8;

    private record Ended(long number, double seconds) {}

    private final int tokensPerId;
    private final boolean localIds;
    private final List<TraceRequest> turns = new ArrayList<>();
    private final Map<Long, Long> opening = new HashMap<>();

    private SessionReader(Fields line) {
        String scope =
                Objects.requireNonNullElse(line.name("hash_id_scope"), "local").toLowerCase(Locale.ROOT);
        if (!scope.equals("local") && !scope.equals("global")) {
            throw line.fault("hash_id_scope", "expected local or global, not " + Fields.printable(scope));
        }
        this.localIds = scope.equals("local");
        this.tokensPerId = line.tokens("block_size", 1);
    }

    static RecordedSession read(Fields line, String defaultName) {
        SessionReader reader = new SessionReader(line);
        reader.readAgent(line, null, 0, 0);
        String name = Objects.requireNonNullElse(line.name("id"), defaultName);
        return new RecordedSession(name, reader.turns, reader.localIds, reader.opening);
    }

    /** Returns the agent's last request, or its parent's if it made none. */
    private @Nullable Ended readAgent(Fields agent, @Nullable Ended parent, double startSeconds, int depth) {
        if (depth > MAX_DEPTH) {
            throw agent.fault("requests", "subagents may nest at most " + MAX_DEPTH + " deep");
        }
        List<Fields> entries = agent.objects("requests");
        // A request cannot precede its subagent, so such times count from the subagent's start.
        double originSeconds = !entries.isEmpty() && entries.get(0).time("t") < startSeconds ? startSeconds : 0;
        Ended previous = parent;
        List<Ended> subagents = new ArrayList<>();
        List<Integer> ownTurns = new ArrayList<>();
        for (Fields entry : entries) {
            double seconds = originSeconds + entry.time("t");
            if ("subagent".equalsIgnoreCase(entry.name("type"))) {
                Ended last = readAgent(entry, previous, seconds, depth + 1);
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
            ownTurns.add(turns.size());
            previous = readRequest(entry, after, seconds);
        }
        if (localIds && !ownTurns.isEmpty()) {
            nameOpening(agent, turns.get(ownTurns.get(0)).prompt());
        }
        for (int i = ownTurns.size() - 2; i >= 0; i--) {
            turns.set(
                    ownTurns.get(i),
                    continued(
                            turns.get(ownTurns.get(i)),
                            turns.get(ownTurns.get(i + 1)).prompt()));
        }
        return previous;
    }

    private Ended readRequest(Fields entry, List<Ended> after, double seconds) {
        int tokens = entry.tokens("in", 1);
        long[] ids = entry.ids("hash_ids");
        int fullBlocks = tokens / tokensPerId;
        if (ids.length < fullBlocks) {
            throw entry.fault("hash_ids", tokens + " tokens need " + fullBlocks + ", not " + ids.length);
        }
        double pause =
                seconds - after.stream().mapToDouble(Ended::seconds).max().orElse(0);
        long number = turns.size();
        turns.add(new TraceRequest(
                number,
                after.stream().map(Ended::number).distinct().toList(),
                Math.round(Math.max(0, pause) * 1e9),
                new TracePrompt(tokens, ids, tokensPerId),
                Math.max(1, entry.tokens("out", 0)),
                null,
                QueueHints.NONE));
        return new Ended(number, seconds + entry.timeOrZero("api_time"));
    }

    /** Local ids cannot show that all agents of one type open alike. The format gives only that opening's length. */
    private void nameOpening(Fields agent, TracePrompt first) {
        int tokens = Stream.of("tool_tokens", "system_tokens")
                .filter(agent::has)
                .mapToInt(field -> agent.tokens(field, 0))
                .sum();
        SplittableRandom text = new SplittableRandom(~Objects.hashCode(agent.name("subagent_type")));
        for (int i = 0; i < Math.min(tokens, first.tokens()) / tokensPerId; i++) {
            opening.putIfAbsent(first.ids()[i], text.nextLong());
        }
    }

    /** A next prompt that extends this one, and by at least the answer's length, is taken to quote the answer. */
    private TraceRequest continued(TraceRequest turn, TracePrompt next) {
        TracePrompt prompt = turn.prompt();
        int blocks = prompt.tokens() / tokensPerId;
        int growth = next.tokens() - prompt.tokens();
        if (growth <= 0 || !Arrays.equals(prompt.ids(), 0, blocks, next.ids(), 0, blocks)) {
            return turn;
        }
        return new TraceRequest(
                turn.number(),
                turn.after(),
                turn.delayNanos(),
                prompt.continuedBy(next.ids(), growth >= turn.outputTokens() ? turn.outputTokens() : 0),
                turn.outputTokens(),
                turn.session(),
                turn.hints());
    }
}
