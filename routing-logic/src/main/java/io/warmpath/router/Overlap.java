package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.index.EventIndex;

/** How many of one ticket's leading keys each worker holds, by each kind of evidence. Indexed by slot. */
final class Overlap {
    /** The share of a block's prefill that loading it from CPU or disk saves. */
    private static final double OFFLOAD_CREDIT = 0.75;

    private final Ticket ticket;
    private final int[] announced;
    private final int[] provisional;
    private final int[] sent;

    /** Reads the event index, which needs no lock. */
    Overlap(Ticket ticket, EventIndex events, int slots) {
        this.ticket = ticket;
        this.announced = new int[slots];
        this.provisional = new int[slots];
        this.sent = new int[slots];
        events.match(ticket.keys(), ticket.announcedKeys(), announced);
    }

    /** Call under the placement lock. */
    void readLedger(Ledger ledger) {
        ledger.matchProvisional(ticket, provisional);
        ledger.matchSent(ticket, sent);
    }

    int cachedTokens(Worker worker, Mode mode) {
        return ticket.cachedTokens(matchedKeys(worker.slot(), mode));
    }

    /** The prefill that the worker would have to do, with offloaded blocks counted at their lower price. */
    double uncachedTokens(Worker worker, Mode mode) {
        int matched = matchedKeys(worker.slot(), mode);
        int onGpu = ticket.cachedTokens(matched);
        if (mode != Mode.EVENTS || matched >= ticket.announcedKeys()) {
            return ticket.promptTokens() - onGpu;
        }
        int offloaded = worker.blocks().offloadedMatch(ticket.keys(), matched, ticket.announcedKeys());
        return ticket.promptTokens() - onGpu - OFFLOAD_CREDIT * (ticket.cachedTokens(matched + offloaded) - onGpu);
    }

    private int matchedKeys(int slot, Mode mode) {
        int lasting = sent[slot];
        if (mode == Mode.EVENTS) {
            // Past the first image only our own record can tell, and only while events vouch for all before it.
            lasting = announced[slot] < ticket.announcedKeys() ? announced[slot] : Math.max(announced[slot], lasting);
        }
        return Math.max(lasting, provisional[slot]);
    }
}
