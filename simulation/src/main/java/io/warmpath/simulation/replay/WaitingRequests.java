package io.warmpath.simulation.replay;

import io.warmpath.simulation.trace.Recent;
import io.warmpath.simulation.trace.TraceRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Requests that have been read and have not ended. Each is sent after those that it waits for, and then its pause. */
final class WaitingRequests {
    private static final class Held {
        final TraceRequest request;
        final List<Held> followers = new ArrayList<>(1);
        int unendedPredecessors;
        long readyNanos;

        Held(TraceRequest request) {
            this.request = request;
        }
    }

    private final Agenda agenda;
    private final Consumer<TraceRequest> send;
    private final Map<Long, Held> held = new HashMap<>();
    private final Recent<Long, Long> endNanos = new Recent<>();

    WaitingRequests(Agenda agenda, Consumer<TraceRequest> send) {
        this.agenda = agenda;
        this.send = send;
    }

    int size() {
        return held.size();
    }

    /** A request that waits for no other is the caller's to send. */
    void add(TraceRequest request) {
        Held entry = new Held(request);
        held.put(request.number(), entry);
        for (Long number : request.after()) {
            Held predecessor = held.get(number);
            if (predecessor == null) {
                entry.readyNanos = Math.max(entry.readyNanos, Objects.requireNonNullElse(endNanos.get(number), 0L));
            } else {
                predecessor.followers.add(entry);
                entry.unendedPredecessors++;
            }
        }
        if (!request.after().isEmpty()) {
            sendIfFree(entry);
        }
    }

    void ended(TraceRequest request) {
        endNanos.put(request.number(), agenda.nanoTime());
        for (Held follower : Objects.requireNonNull(held.remove(request.number())).followers) {
            follower.unendedPredecessors--;
            follower.readyNanos = agenda.nanoTime();
            sendIfFree(follower);
        }
    }

    private void sendIfFree(Held entry) {
        if (entry.unendedPredecessors == 0) {
            agenda.at(entry.readyNanos + entry.request.delayNanos(), () -> send.accept(entry.request));
        }
    }
}
