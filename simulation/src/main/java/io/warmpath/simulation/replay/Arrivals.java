package io.warmpath.simulation.replay;

import io.warmpath.simulation.trace.Trace;
import io.warmpath.simulation.trace.TraceRequest;
import java.util.function.Consumer;

/** An open loop: sends a trace's requests when they are due, reading ahead only as far as the next independent request. */
final class Arrivals implements Clients {
    /** Past this many requests read and not ended, reading pauses, and new sessions start late. */
    private static final int MAX_HELD = 200_000;

    private final Trace trace;
    private final Agenda agenda;
    private final Consumer<TraceRequest> send;
    private final WaitingRequests waiting;
    private boolean awaitsStart;

    Arrivals(Trace trace, Agenda agenda, Consumer<TraceRequest> send) {
        this.trace = trace;
        this.agenda = agenda;
        this.send = send;
        this.waiting = new WaitingRequests(agenda, send);
    }

    @Override
    public void start() {
        readOn();
    }

    @Override
    public void ended(TraceRequest request) {
        waiting.ended(request);
        readOn();
    }

    private void readOn() {
        while (!awaitsStart && waiting.size() < MAX_HELD) {
            TraceRequest request = trace.next();
            if (request == null) {
                return;
            }
            waiting.add(request);
            if (request.after().isEmpty()) {
                awaitsStart = true;
                agenda.at(request.delayNanos(), () -> {
                    awaitsStart = false;
                    send.accept(request);
                    readOn();
                });
            }
        }
    }

    @Override
    public void close() {
        trace.close();
    }
}
