package io.warmpath.simulation.workload;

import io.warmpath.api.QueueHints;
import io.warmpath.simulation.trace.Sessions;
import io.warmpath.simulation.trace.Trace;
import io.warmpath.simulation.trace.TracePrompt;
import io.warmpath.simulation.trace.TraceRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * Endless sessions of coding agents. Each turn waits for the last answer and for a tool, then resends the conversation
 * with more at its end. Some sessions hand a task to several subagents at once, and wait for them all. No request names
 * its session, as few clients do.
 */
final class AgentSessions implements Trace, Sessions {
    private static final int PRODUCTS = 4;
    private static final int FEWEST_TURNS = 3;
    private static final int MOST_TURNS = 13;
    private static final double DELEGATING_SHARE = 0.25;
    private static final int SUBAGENTS = 3;
    private static final int SUBAGENT_TURNS = 3;
    private static final double REQUESTS_PER_SESSION =
            (FEWEST_TURNS + MOST_TURNS) / 2.0 + DELEGATING_SHARE * SUBAGENTS * SUBAGENT_TURNS;
    private static final double MEAN_TOOL_SECONDS = 2;

    private final Draws draws;
    private final double rate;
    private final Queue<TraceRequest> ready = new ArrayDeque<>();
    private long requests;
    private long startNanos;

    AgentSessions(Draws draws, double rate) {
        this.draws = draws;
        this.rate = rate;
    }

    @Override
    public TraceRequest next() {
        if (ready.isEmpty()) {
            addSession();
        }
        return ready.remove();
    }

    @Override
    public List<TraceRequest> nextSession() {
        addSession();
        List<TraceRequest> session = List.copyOf(ready);
        ready.clear();
        return session;
    }

    private void addSession() {
        startNanos += draws.gapNanos(REQUESTS_PER_SESSION / rate);
        int product = draws.popular(PRODUCTS);
        int turns = draws.between(FEWEST_TURNS, MOST_TURNS);
        int delegatingTurn = draws.chance(DELEGATING_SHARE) ? draws.between(1, turns - 1) : 0;
        TraceRequest last = add(List.of(), draws.append(draws.shared(product, 6_000, 12_000), draws.length(3_000)));
        for (int turn = 1; turn < turns; turn++) {
            last = addTurn(last, turn == delegatingTurn ? addSubagents(product, last) : List.of(last.number()));
        }
    }

    /** Returns the number of each subagent's last request. */
    private List<Long> addSubagents(int product, TraceRequest parent) {
        TracePrompt brief = draws.append(draws.shared(PRODUCTS + product, 3_000, 6_000), draws.length(2_000));
        List<Long> ends = new ArrayList<>();
        for (int subagent = 0; subagent < SUBAGENTS; subagent++) {
            TraceRequest last = add(List.of(parent.number()), draws.append(brief, draws.length(300)));
            for (int turn = 1; turn < SUBAGENT_TURNS; turn++) {
                last = addTurn(last, List.of(last.number()));
            }
            ends.add(last.number());
        }
        return ends;
    }

    private TraceRequest addTurn(TraceRequest last, List<Long> after) {
        return add(after, draws.append(last.prompt(), last.outputTokens() + draws.length(800)));
    }

    private TraceRequest add(List<Long> after, TracePrompt prompt) {
        long delay = after.isEmpty() ? startNanos : draws.gapNanos(MEAN_TOOL_SECONDS);
        int outputTokens = draws.length(80);
        TracePrompt answered =
                prompt.continuedBy(draws.append(prompt, outputTokens).ids(), outputTokens);
        TraceRequest request =
                new TraceRequest(requests++, after, delay, answered, outputTokens, null, QueueHints.NONE);
        ready.add(request);
        return request;
    }
}
