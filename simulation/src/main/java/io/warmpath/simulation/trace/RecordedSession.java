package io.warmpath.simulation.trace;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * One agent's session, which can be played any number of times. Immutable.
 *
 * @param turns numbered from 0
 * @param localIds whether its ids mean nothing to other sessions
 * @param opening the ids of its system prompts and tools, and for each the id that all sessions know it by
 */
record RecordedSession(String name, List<TraceRequest> turns, boolean localIds, Map<Long, Long> opening) {
    /**
     * Gives the session text of its own, apart from the opening.
     *
     * @param lap how often the whole recording has been played before
     */
    List<TraceRequest> play(long firstNumber, int lap, long startNanos, Duration maxPause) {
        long offset = localIds || lap > 0 ? new SplittableRandom(localIds ? firstNumber : -lap).nextLong() : 0;
        IdentityHashMap<long[], long[]> moved = new IdentityHashMap<>();
        List<TraceRequest> requests = new ArrayList<>();
        for (TraceRequest turn : turns) {
            TracePrompt prompt = turn.prompt();
            long[] ids = moved.computeIfAbsent(
                    prompt.ids(),
                    recorded -> Arrays.stream(recorded)
                            .map(id -> opening.getOrDefault(id, id + offset))
                            .toArray());
            requests.add(new TraceRequest(
                    firstNumber + turn.number(),
                    turn.after().stream().map(number -> firstNumber + number).toList(),
                    turn.after().isEmpty() ? startNanos : Math.min(maxPause.toNanos(), turn.delayNanos()),
                    new TracePrompt(prompt.tokens(), ids, prompt.tokensPerId(), prompt.namedTokens()),
                    turn.outputTokens(),
                    lap == 0 ? name : name + "#" + lap,
                    turn.hints()));
        }
        return requests;
    }
}
