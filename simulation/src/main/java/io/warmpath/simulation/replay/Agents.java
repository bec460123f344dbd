package io.warmpath.simulation.replay;

import io.warmpath.simulation.trace.Sessions;
import io.warmpath.simulation.trace.TraceRequest;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A closed loop: a fixed number of agents, each of which begins another session when its last one has ended. */
final class Agents implements Clients {
    /** Agents begin one by one over this time, so that their first prompts do not all miss at once. */
    private static final long RAMP_NANOS = Duration.ofSeconds(20).toNanos();

    private final Sessions sessions;
    private final int count;
    private final Agenda agenda;
    private final Consumer<TraceRequest> send;
    private final WaitingRequests waiting;

    /** For each request, how many of its session's have yet to end. */
    private final Map<Long, AtomicInteger> unended = new HashMap<>();

    Agents(Sessions sessions, int count, Agenda agenda, Consumer<TraceRequest> send) {
        this.sessions = sessions;
        this.count = count;
        this.agenda = agenda;
        this.send = send;
        this.waiting = new WaitingRequests(agenda, send);
    }

    @Override
    public void start() {
        for (int agent = 0; agent < count; agent++) {
            agenda.after(RAMP_NANOS * agent / count, this::beginSession);
        }
    }

    @Override
    public void ended(TraceRequest request) {
        waiting.ended(request);
        if (Objects.requireNonNull(unended.remove(request.number())).decrementAndGet() == 0) {
            beginSession();
        }
    }

    private void beginSession() {
        List<TraceRequest> session = sessions.nextSession();
        AtomicInteger left = new AtomicInteger(session.size());
        for (TraceRequest request : session) {
            unended.put(request.number(), left);
            waiting.add(request);
            if (request.after().isEmpty()) {
                agenda.after(0, () -> send.accept(request));
            }
        }
    }
}
