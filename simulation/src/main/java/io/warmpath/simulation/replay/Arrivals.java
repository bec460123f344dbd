package io.warmpath.simulation.replay;

import io.warmpath.simulation.trace.Recent;
import io.warmpath.simulation.trace.Trace;
import io.warmpath.simulation.trace.TraceRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Sends a trace's requests when they are due, reading ahead only as far as the next independent request. */
final class Arrivals {
    /** Past this many requests read and not ended, reading pauses, and new sessions start late. */
    private static final int MAX_HELD = 200_000;

    private static final class Held {
        final TraceRequest request;
        final List<Held> followers = new ArrayList<>(1);
        int unendedPredecessors;
        long readyNanos;

        Held(TraceRequest request) {
            this.request = request;
        }
    }

    private final Trace trace;
    private final Agenda agenda;
    private final Consumer<TraceRequest> send;
    private final Map<Long, Held> held = new HashMap<>();
    private final Recent<Long, Long> endNanos = new Recent<>();
    private boolean awaitsStart;

    Arrivals(Trace trace, Agenda agenda, Consumer<TraceRequest> send) {
        this.trace = trace;
        this.agenda = agenda;
        this.send = send;
    }

    void readOn() {
        while (!awaitsStart && held.size() < MAX_HELD) {
            TraceRequest request = trace.next();
            if (request == null) {
                return;
            }
            hold(request);
        }
    }

    private void hold(TraceRequest request) {
        Held entry = new Held(request);
        held.put(request.number(), entry);
        if (request.after().isEmpty()) {
            awaitsStart = true;
            agenda.at(request.delayNanos(), () -> {
                awaitsStart = false;
                send.accept(request);
                readOn();
            });
            return;
        }
        for (Long number : request.after()) {
            Held predecessor = held.get(number);
            if (predecessor == null) {
                entry.readyNanos = Math.max(entry.readyNanos, Objects.requireNonNullElse(endNanos.get(number), 0L));
            } else {
                predecessor.followers.add(entry);
                entry.unendedPredecessors++;
            }
        }
        sendIfFree(entry);
    }

    void ended(TraceRequest request) {
        endNanos.put(request.number(), agenda.nanoTime());
        for (Held follower : Objects.requireNonNull(held.remove(request.number())).followers) {
            follower.unendedPredecessors--;
            follower.readyNanos = agenda.nanoTime();
            sendIfFree(follower);
        }
        readOn();
    }

    private void sendIfFree(Held entry) {
        if (entry.unendedPredecessors == 0) {
            agenda.at(entry.readyNanos + entry.request.delayNanos(), () -> send.accept(entry.request));
        }
    }
}
