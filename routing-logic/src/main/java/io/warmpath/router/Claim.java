package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerLoad;
import io.warmpath.index.approximate.InFlightIndex;
import org.jspecify.annotations.Nullable;

/** One request's marks on one worker: its booked load, and its prompt in the ledger. Its owner serialises calls. */
final class Claim {
    private static final double ROOMY_SHARE = 0.9;

    /**
     * What is claimed.
     *
     * @param prefillTokens those that the worker will compute itself
     */
    record Terms(Worker worker, Mode mode, PromptBlocks ticket, double prefillTokens, Preferences.Wish wish) {}

    private final Ledger ledger;
    private final @Nullable RouterListener replicas;
    private final long number;
    private final Worker worker;
    private final Mode mode;
    private final @Nullable String adapter;
    private final WorkerLoad.Booking booking;
    private final InFlightIndex.Entry provisional;
    private final Runnable unpin;
    private final boolean hadRoom;
    private final long lastAnnouncedKey;
    private @Nullable PromptBlocks unaccepted;
    private boolean awaitsEvents;

    /**
     * Call under the placement lock.
     *
     * @param replicas null if the request is another replica's
     */
    Claim(Ledger ledger, Terms terms, @Nullable RouterListener replicas, long nowNanos) {
        PromptBlocks ticket = ledger.affordable(terms.ticket());
        this.ledger = ledger;
        this.replicas = replicas;
        this.number = ledger.nextPlacement();
        this.worker = terms.worker();
        this.mode = terms.mode();
        this.adapter = terms.wish().adapter();
        this.booking = worker.load().book(terms.prefillTokens(), number, replicas == null, nowNanos);
        this.unpin = ledger.pin(worker, ticket);
        this.hadRoom = worker.load().snapshot(nowNanos).activeTokens() < ROOMY_SHARE * worker.capacityTokens();
        this.provisional = ledger.addProvisional(worker, ticket);
        this.lastAnnouncedKey = ticket.announcedKeys() == 0 ? 0 : ticket.keys()[ticket.announcedKeys() - 1];
        this.unaccepted = ticket;
        if (adapter != null) {
            worker.adapters().acquire(adapter);
        }
        share(new ReplicaEvent.Placed(
                number, worker.id(), ticket, terms.prefillTokens(), terms.wish().session()));
    }

    private void share(ReplicaEvent note) {
        if (replicas != null) {
            replicas.share(note);
        }
    }

    Worker worker() {
        return worker;
    }

    /** The ticket, until the worker has answered. */
    @Nullable
    PromptBlocks ticket() {
        return unaccepted;
    }

    /** The worker took the request, so it will hold the prompt. */
    void accepted(long nowNanos) {
        PromptBlocks ticket = unaccepted;
        if (ticket == null) {
            return;
        }
        unaccepted = null;
        // A worker's first request is placed in tokens mode, and its events change the mode soon after.
        awaitsEvents = ticket.announcedKeys() > 0 && worker.profile().eventsConnected() && !isConfirmed();
        synchronized (ledger) {
            if (mode != Mode.EVENTS || ticket.announcedKeys() < ticket.keys().length) {
                ledger.addSent(worker, ticket, nowNanos);
            }
            if (!awaitsEvents) {
                provisional.remove();
            }
        }
        share(new ReplicaEvent.Accepted(number));
    }

    void firstToken(long nowNanos) {
        worker.load().firstToken(booking, hadRoom, nowNanos);
    }

    /** Call once. A prompt that the worker never accepted leaves no trace. */
    void release(long nowNanos) {
        unaccepted = null;
        synchronized (ledger) {
            unpin.run();
            if (awaitsEvents && mode == Mode.EVENTS && !isConfirmed()) {
                ledger.linger(provisional, worker, lastAnnouncedKey, nowNanos);
            } else {
                provisional.remove();
            }
        }
        worker.load().release(booking, nowNanos);
        if (adapter != null) {
            worker.adapters().release(adapter);
        }
        share(new ReplicaEvent.Ended(number));
    }

    private boolean isConfirmed() {
        return worker.blocks().holds(lastAnnouncedKey);
    }
}
