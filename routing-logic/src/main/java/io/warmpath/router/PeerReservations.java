package io.warmpath.router;

import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Other replicas' reservations, booked here as our own are. Thread-safe. */
public final class PeerReservations {
    /** Replicas report every second. Those that are silent for this long count as gone. */
    private static final long SILENCE_NANOS = Duration.ofSeconds(5).toNanos();

    private static final class Replica {
        final Map<Long, Claim> claims = new HashMap<>();
        long heardAtNanos;
    }

    private final Fleet fleet;
    private final Placer placer;
    private final StoredResponses responses;
    private final TimeSource scheduler;
    private final Map<Long, Replica> replicas = new HashMap<>();

    PeerReservations(Fleet fleet, Placer placer, StoredResponses responses, TimeSource scheduler) {
        this.fleet = fleet;
        this.placer = placer;
        this.responses = responses;
        this.scheduler = scheduler;
    }

    /** Notes about workers or reservations that we do not know are ignored. */
    public synchronized void hear(long sender, ReplicaEvent note) {
        long now = scheduler.nanoTime();
        Replica replica = replicas.computeIfAbsent(sender, unused -> new Replica());
        replica.heardAtNanos = now;
        if (note instanceof ReplicaEvent.Placed placed) {
            Worker worker = fleet.find(placed.worker());
            if (worker != null) {
                replica.claims.computeIfAbsent(placed.number(), number -> placer.mirror(worker, placed));
            }
        } else if (note instanceof ReplicaEvent.Accepted accepted) {
            Optional.ofNullable(replica.claims.get(accepted.number())).ifPresent(claim -> claim.accepted(now));
        } else if (note instanceof ReplicaEvent.Ended ended) {
            Optional.ofNullable(replica.claims.remove(ended.number())).ifPresent(claim -> claim.release(now));
        } else if (note instanceof ReplicaEvent.StillOpen open) {
            keepOnly(open.numbers(), replica, now);
        } else if (note instanceof ReplicaEvent.ResponseStored stored) {
            Optional.ofNullable(fleet.find(stored.worker())).ifPresent(owner -> responses.put(stored.id(), owner));
        }
    }

    /** Call now and then. Scrapes go on showing what a silent replica has sent. */
    public synchronized void forgetSilent() {
        long now = scheduler.nanoTime();
        for (Iterator<Replica> each = replicas.values().iterator(); each.hasNext(); ) {
            Replica replica = each.next();
            if (now - replica.heardAtNanos > SILENCE_NANOS) {
                keepOnly(Set.of(), replica, now);
                each.remove();
            }
        }
    }

    /** How many have been heard from lately. */
    public synchronized int replicas() {
        return replicas.size();
    }

    private static void keepOnly(Set<Long> numbers, Replica replica, long nowNanos) {
        for (Iterator<Map.Entry<Long, Claim>> each = replica.claims.entrySet().iterator(); each.hasNext(); ) {
            Map.Entry<Long, Claim> claim = each.next();
            if (!numbers.contains(claim.getKey())) {
                claim.getValue().release(nowNanos);
                each.remove();
            }
        }
    }
}
