package io.warmpath.reservation;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.Worker;
import io.warmpath.flowcontrol.FlowController;
import io.warmpath.picker.AffinityKey;
import io.warmpath.picker.WorkerPicker;
import io.warmpath.picker.WorkerReservation;
import io.warmpath.sessions.SessionTracker;
import io.warmpath.sessions.Turn;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Other replicas' reservations and conversations, held here as our own are, and their queues. Thread-safe. */
public final class PeerReservations {
    /** Replicas report every second. Those that are silent for this long count as gone. */
    private static final long SILENCE_NANOS = Duration.ofSeconds(5).toNanos();

    private static final class Replica {
        final Map<Long, WorkerReservation> reservations = new HashMap<>();
        final Map<Long, Turn> turns = new HashMap<>();
        long heardAtNanos;
    }

    private final Fleet fleet;
    private final WorkerPicker picker;
    private final ResponseOwners responses;
    private final SessionTracker sessions;
    private final FlowController sessionQueues;
    private final FlowController classQueues;
    private final ReservationListener listener;
    private final TimeSource time;

    @GuardedBy("this")
    private final Map<Long, Replica> replicas = new HashMap<>();

    public PeerReservations(
            Fleet fleet,
            WorkerPicker picker,
            ResponseOwners responses,
            SessionTracker sessions,
            FlowController sessionQueues,
            FlowController classQueues,
            ReservationListener listener,
            TimeSource time) {
        this.listener = listener;
        this.sessions = sessions;
        this.sessionQueues = sessionQueues;
        this.classQueues = classQueues;
        this.fleet = fleet;
        this.picker = picker;
        this.responses = responses;
        this.time = time;
    }

    /** Events about workers or reservations that we do not know are ignored. */
    public void apply(long sender, ReplicaEvent event) {
        apply(sender, event, true);
    }

    /**
     * Applies an event that may be old.
     *
     * @param isFresh false for history, which is read so fast that it would teach us wrong pauses
     */
    public synchronized void apply(long sender, ReplicaEvent event, boolean isFresh) {
        long now = time.nanoTime();
        Replica replica = replicas.computeIfAbsent(sender, unused -> new Replica());
        replica.heardAtNanos = now;
        if (event instanceof ReplicaEvent.Admission admission) {
            if (isFresh) {
                applyToAdmission(sender, admission);
            }
        } else if (event instanceof ReplicaEvent.Placed placed) {
            Worker worker = fleet.find(placed.worker());
            if (worker != null && !replica.reservations.containsKey(placed.number())) {
                AffinityKey affinity = new AffinityKey(placed.session(), null);
                replica.reservations.put(
                        placed.number(),
                        picker.reserve(new WorkerReservation.Terms(
                                worker, placed.blocks(), placed.prefillTokens(), affinity, true)));
                if (isFresh && worker.role() == Role.DECODE) {
                    follow(placed, worker, replica);
                }
            }
        } else if (event instanceof ReplicaEvent.Accepted accepted) {
            Optional.ofNullable(replica.reservations.get(accepted.number())).ifPresent(picker::accept);
        } else if (event instanceof ReplicaEvent.Ended ended) {
            end(ended.number(), replica);
        } else if (event instanceof ReplicaEvent.StillOpen open) {
            keepOnly(open.numbers(), replica);
        } else if (event instanceof ReplicaEvent.ResponseStored stored) {
            responses.put(stored.id(), stored.worker());
        }
    }

    /** Call now and then. Scrapes go on showing what a silent replica has sent. */
    public synchronized void forgetSilent() {
        long now = time.nanoTime();
        for (Iterator<Replica> each = replicas.values().iterator(); each.hasNext(); ) {
            Replica replica = each.next();
            if (now - replica.heardAtNanos > SILENCE_NANOS) {
                keepOnly(Set.of(), replica);
                each.remove();
            }
        }
    }

    /** How many have been heard from lately. */
    public synchronized int replicas() {
        return replicas.size();
    }

    private void follow(ReplicaEvent.Placed placed, Worker worker, Replica replica) {
        worker.profile().models().stream()
                .findFirst()
                .map(fleet::workersFor)
                .ifPresent(served -> listener.placedByPeer(served, placed.blocks()));
        Turn turn = sessions.arrived(worker, placed.blocks(), null);
        if (turn != null) {
            replica.turns.put(placed.number(), turn);
            sessions.placed(turn, worker, placed.blocks());
            sessions.expectsHit(turn, worker, placed.blocks().promptTokens() - (int) placed.prefillTokens());
        }
    }

    private void applyToAdmission(long sender, ReplicaEvent.Admission event) {
        if (event instanceof ReplicaEvent.TurnHeld held) {
            sessions.heldElsewhere(held.model(), held.previousAnchor());
        } else if (event instanceof ReplicaEvent.SessionNamed named) {
            sessions.namedElsewhere(named.name(), named.anchor());
        } else if (event instanceof ReplicaEvent.Waiting waiting
                && fleet.workersFor(waiting.report().model()) != null) {
            (waiting.forRoom() ? sessionQueues : classQueues).heard(sender, waiting.report());
        }
    }

    private void keepOnly(Set<Long> numbers, Replica replica) {
        for (long number : List.copyOf(replica.reservations.keySet())) {
            if (!numbers.contains(number)) {
                end(number, replica);
            }
        }
    }

    private void end(long number, Replica replica) {
        WorkerReservation reservation = replica.reservations.remove(number);
        Turn turn = replica.turns.remove(number);
        if (reservation != null) {
            if (turn != null) {
                sessions.ended(turn, reservation.unaccepted == null);
            }
            picker.release(reservation);
            classQueues.loadFell();
        }
    }
}
