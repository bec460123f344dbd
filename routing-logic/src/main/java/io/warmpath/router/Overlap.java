package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.index.events.KvEventIndex;
import io.warmpath.policy.Candidate;
import java.util.Arrays;
import java.util.stream.Stream;

/** How many of one ticket's leading keys each worker holds, by each kind of evidence. Indexed by slot. */
final class Overlap {
    private final PromptBlocks ticket;
    private final int[] announced;
    private final int[] provisional;
    private final int[] sent;
    private final int[] running;
    private final int[] sharers;
    private boolean hasReadLedger;

    /** Reads the event index, which needs no lock. */
    Overlap(PromptBlocks ticket, KvEventIndex events, int slots) {
        this.ticket = ticket;
        this.announced = new int[slots];
        this.provisional = new int[slots];
        this.sent = new int[slots];
        this.running = new int[slots];
        this.sharers = new int[slots];
        events.match(ticket.keys(), ticket.announcedKeys(), announced);
    }

    PromptBlocks ticket() {
        return ticket;
    }

    /** Call under the placement lock. */
    void readLedger(Ledger ledger) {
        // A request that applies to a queue reads twice, and a match leaves other workers' counts as they are.
        if (hasReadLedger) {
            Stream.of(provisional, sent, running, sharers).forEach(counts -> Arrays.fill(counts, 0));
        }
        hasReadLedger = true;
        ledger.match(ticket, provisional, sent, running, sharers);
    }

    int cachedTokens(int slot, Mode mode) {
        return ticket.cachedTokens(matchedKeys(slot, mode));
    }

    Candidate.Match match(Worker worker, Mode mode) {
        int onGpu = matchedKeys(worker.slot(), mode);
        int inHost = onGpu;
        int anywhere = onGpu;
        if (mode == Mode.EVENTS) {
            inHost += worker.blocks().hostMatch(ticket.keys(), onGpu, ticket.announcedKeys());
            anywhere = inHost + worker.blocks().offloadedMatch(ticket.keys(), inHost, ticket.announcedKeys());
        }
        return new Candidate.Match(
                ticket.promptTokens(),
                ticket.cachedTokens(onGpu),
                ticket.cachedTokens(inHost) - ticket.cachedTokens(onGpu),
                ticket.cachedTokens(anywhere) - ticket.cachedTokens(inHost),
                (int) (running[worker.slot()] * ticket.tokensPerKey()),
                sharers[worker.slot()],
                mode == Mode.EVENTS);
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
