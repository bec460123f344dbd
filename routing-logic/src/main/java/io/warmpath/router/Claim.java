package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerLoad;
import io.warmpath.index.ProvisionalIndex;
import org.jspecify.annotations.Nullable;

/** One request's marks on one worker: its booked load, and its prompt in the ledger. Its owner serialises calls. */
final class Claim {
    private static final double ROOMY_SHARE = 0.9;

    private final Ledger ledger;
    private final Worker worker;
    private final Mode mode;
    private final WorkerLoad.Booking booking;
    private final ProvisionalIndex.Entry provisional;
    private final Runnable unpin;
    private final boolean hadRoom;
    private final long lastAnnouncedKey;
    private @Nullable Ticket unaccepted;
    private boolean awaitsEvents;

    /** Call under the placement lock. */
    Claim(Ledger ledger, Offer offer, double uncachedTokens, long nowNanos) {
        Ticket ticket = offer.ticket();
        this.ledger = ledger;
        this.worker = offer.worker();
        this.mode = offer.mode();
        this.booking = worker.load().book(uncachedTokens, ledger.nextPlacement(), nowNanos);
        this.unpin = ledger.pin(worker, ticket);
        this.hadRoom = worker.load().snapshot(nowNanos).activeTokens() < ROOMY_SHARE * worker.capacityTokens();
        this.provisional = ledger.addProvisional(worker, ticket);
        this.lastAnnouncedKey = ticket.announcedKeys() == 0 ? 0 : ticket.keys()[ticket.announcedKeys() - 1];
        this.unaccepted = ticket;
    }

    Worker worker() {
        return worker;
    }

    /** The ticket, until the worker has answered. */
    @Nullable
    Ticket ticket() {
        return unaccepted;
    }

    /** The worker took the request, so it will hold the prompt. */
    void accepted(long nowNanos) {
        Ticket ticket = unaccepted;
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
    }

    void firstToken(long nowNanos) {
        worker.load().firstToken(booking, hadRoom, nowNanos);
    }

    /** Call once. A prompt that the worker never accepted leaves no trace. */
    void release(long nowNanos) {
        unaccepted = null;
        worker.load().release(booking, nowNanos);
        synchronized (ledger) {
            unpin.run();
            if (awaitsEvents && mode == Mode.EVENTS && !isConfirmed()) {
                ledger.linger(provisional, worker, lastAnnouncedKey, nowNanos);
            } else {
                provisional.remove();
            }
        }
    }

    private boolean isConfirmed() {
        return worker.blocks().holds(lastAnnouncedKey);
    }
}
