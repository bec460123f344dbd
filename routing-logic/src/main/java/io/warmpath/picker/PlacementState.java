package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerLoad;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.index.MemoryBudget;
import io.warmpath.index.approximate.ApproximateIndex;
import io.warmpath.index.approximate.InFlightIndex;
import io.warmpath.picker.PrefixMatches.WorkerMatch;
import io.warmpath.policy.WorkerCandidate;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * What we have sent to each worker, as opposed to what its KV events say. Not thread-safe: {@link WorkerPicker} guards it.
 *
 * <p>A prompt is in flight from the moment that it is placed, so that a burst of requests with one prefix stays together,
 * and an error can undo it. Once the worker accepts it, it moves to the approximate index if no event will ever confirm
 * it. Otherwise it stays in flight until events confirm it, or until shortly after its request ends.
 */
final class PlacementState {
    /** How late an event may be. */
    private static final long EVENT_LAG_NANOS = Duration.ofSeconds(2).toNanos();

    /** The worker leaves the rest of its KV cache for output. Past this share, a request may wait for room. */
    private static final double ROOMY_SHARE = 0.9;

    /** What was sent under another incarnation or mode says nothing about the cache now. */
    private record Epoch(long incarnation, Mode mode) {}

    private record Unconfirmed(WorkerReservation ended, long untilNanos) {}

    private final InFlightIndex inFlight;
    private final InFlightIndex running;
    private final ApproximateIndex approximate;
    private final Map<Integer, Epoch> epochBySlot = new HashMap<>();
    private final Queue<Unconfirmed> unconfirmed = new ArrayDeque<>();
    private long placements;

    PlacementState(MemoryBudget memory) {
        inFlight = new InFlightIndex(memory.inFlightKeys());
        running = new InFlightIndex(memory.inFlightKeys());
        approximate = new ApproximateIndex(memory.approximateKeys());
    }

    /** Drops what has ceased to be true. Call before reading. */
    void refresh(WorkerSnapshot workers, long nowNanos) {
        // Requests whose events are late are few, and their confirmation usually comes in order.
        while (!unconfirmed.isEmpty()
                && (nowNanos - unconfirmed.element().untilNanos() >= 0
                        || unconfirmed.element().ended().isConfirmed())) {
            unconfirmed.remove().ended().inFlight.remove();
        }
        if (workers.markSeen()) {
            for (int i = 0; i < workers.size(); i++) {
                Epoch epoch = new Epoch(workers.get(i).incarnation(), workers.mode(i));
                if (!epoch.equals(epochBySlot.put(workers.slot(i), epoch))) {
                    approximate.forget(workers.slot(i));
                    workers.get(i).load().workingSet().clear();
                }
            }
        }
    }

    void match(PrefixMatches.Counts counts) {
        long[] keys = counts.blocks().keys();
        inFlight.match(keys, counts.inFlight());
        approximate.match(keys, counts.approximate());
        running.match(keys, counts.running(), counts.sharers());
    }

    WorkerCandidate candidate(WorkerMatch match, long nowNanos) {
        Worker worker = match.worker();
        boolean byEvents = match.mode() == Mode.EVENTS;
        double indexed = byEvents
                ? (double) worker.blocks().blocks() * worker.blockSize()
                : approximate.keysHeldBy(worker.slot()) * match.blocks().tokensPerKey();
        return new WorkerCandidate(
                worker.id().address(),
                match.byTier(),
                worker.load().snapshot(nowNanos),
                new WorkerCandidate.Cache(
                        worker.blockSize(),
                        worker.capacityTokens(),
                        (long) indexed,
                        worker.load().workingSet().share()));
    }

    WorkerReservation reserve(WorkerReservation.Terms asked, Mode mode, long nowNanos) {
        // Past the index's limit, a request counts as load alone.
        WorkerReservation.Terms terms = running.hasRoomFor(asked.blocks().keys().length) ? asked : asked.withoutKeys();
        Worker worker = terms.worker();
        long[] keys = terms.blocks().keys();
        double cachedTokens = Math.max(0, terms.blocks().promptTokens() - terms.prefillTokens());
        WorkerLoad.Booking booking =
                worker.load().book(terms.prefillTokens(), cachedTokens, ++placements, terms.byPeer(), nowNanos);
        InFlightIndex.Entry pinned = keys.length == 0 ? null : running.add(worker.slot(), keys, keys.length);
        if (pinned != null) {
            countPinned(worker, terms.blocks().tokensPerKey());
        }
        boolean hadRoom = worker.load().snapshot(nowNanos).activeTokens() < ROOMY_SHARE * worker.capacityTokens();
        if (terms.affinity().adapter() != null) {
            worker.adapters().acquire(terms.affinity().adapter());
        }
        WorkerReservation reservation = new WorkerReservation(
                placements, terms, mode, booking, hadRoom, pinned, inFlight.add(worker.slot(), keys, keys.length));
        worker.load().workingSet().used(reservation.sampledKeys);
        return reservation;
    }

    private void countPinned(Worker worker, double tokensPerKey) {
        worker.load().pinned(running.keysHeldBy(worker.slot()) * tokensPerKey);
    }

    void accept(WorkerReservation reservation, PromptBlocks blocks, long nowNanos) {
        Worker worker = reservation.worker;
        // A worker's first request is placed in tokens mode, and its events change the mode soon after.
        reservation.awaitsEvents =
                blocks.verifiableBlocks() > 0 && worker.profile().eventsConnected() && !reservation.isConfirmed();
        if (reservation.mode != Mode.EVENTS || blocks.verifiableBlocks() < blocks.keys().length) {
            int capacityKeys = (int) Math.min(Integer.MAX_VALUE, worker.capacityTokens() / blocks.tokensPerKey());
            approximate.record(worker.slot(), blocks.keys(), Math.max(1, capacityKeys));
        }
        if (!reservation.awaitsEvents) {
            reservation.inFlight.remove();
        }
    }

    void release(WorkerReservation reservation, long nowNanos) {
        if (reservation.pinned != null) {
            reservation.pinned.remove();
            countPinned(reservation.worker, reservation.tokensPerKey);
        }
        if (reservation.awaitsEvents && reservation.mode == Mode.EVENTS && !reservation.isConfirmed()) {
            unconfirmed.add(new Unconfirmed(reservation, nowNanos + EVENT_LAG_NANOS));
        } else {
            reservation.inFlight.remove();
        }
        reservation.worker.load().workingSet().used(reservation.sampledKeys);
        reservation.worker.load().release(reservation.booking, nowNanos);
        if (reservation.adapter != null) {
            reservation.worker.adapters().release(reservation.adapter);
        }
    }
}
