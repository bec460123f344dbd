package io.warmpath.reservation;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.picker.AffinityKey;
import io.warmpath.picker.WorkerPicker;
import io.warmpath.picker.WorkerReservation;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Other replicas' reservations, held here as our own are. Thread-safe. */
public final class PeerReservations {
    /** Replicas report every second. Those that are silent for this long count as gone. */
    private static final long SILENCE_NANOS = Duration.ofSeconds(5).toNanos();

    private static final class Replica {
        final Map<Long, WorkerReservation> reservations = new HashMap<>();
        long heardAtNanos;
    }

    private final Fleet fleet;
    private final WorkerPicker picker;
    private final ResponseOwners responses;
    private final TimeSource time;

    @GuardedBy("this")
    private final Map<Long, Replica> replicas = new HashMap<>();

    public PeerReservations(Fleet fleet, WorkerPicker picker, ResponseOwners responses, TimeSource time) {
        this.fleet = fleet;
        this.picker = picker;
        this.responses = responses;
        this.time = time;
    }

    /** Events about workers or reservations that we do not know are ignored. */
    public synchronized void apply(long sender, ReplicaEvent event) {
        long now = time.nanoTime();
        Replica replica = replicas.computeIfAbsent(sender, unused -> new Replica());
        replica.heardAtNanos = now;
        if (event instanceof ReplicaEvent.Placed placed) {
            Worker worker = fleet.find(placed.worker());
            if (worker != null) {
                replica.reservations.computeIfAbsent(
                        placed.number(),
                        number -> picker.reserve(new WorkerReservation.Terms(
                                worker,
                                placed.blocks(),
                                placed.prefillTokens(),
                                new AffinityKey(placed.session(), null),
                                true)));
            }
        } else if (event instanceof ReplicaEvent.Accepted accepted) {
            Optional.ofNullable(replica.reservations.get(accepted.number())).ifPresent(picker::accept);
        } else if (event instanceof ReplicaEvent.Ended ended) {
            Optional.ofNullable(replica.reservations.remove(ended.number())).ifPresent(picker::release);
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

    private void keepOnly(Set<Long> numbers, Replica replica) {
        for (Iterator<Map.Entry<Long, WorkerReservation>> each =
                        replica.reservations.entrySet().iterator();
                each.hasNext(); ) {
            Map.Entry<Long, WorkerReservation> reservation = each.next();
            if (!numbers.contains(reservation.getKey())) {
                picker.release(reservation.getValue());
                each.remove();
            }
        }
    }
}
