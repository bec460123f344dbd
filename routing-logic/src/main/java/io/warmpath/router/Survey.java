package io.warmpath.router;

import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import java.util.ArrayList;
import java.util.List;

/** What the indexes say of one request on each of its workers, at one moment. */
final class Survey {
    private final Roster roster;
    private final Overlap[] byGroup;

    /** Needs no lock. */
    Survey(Roster roster, Tickets tickets, Fleet fleet) {
        this.roster = roster;
        this.byGroup = new Overlap[roster.groups().size()];
        for (int i = 0; i < byGroup.length; i++) {
            byGroup[i] = new Overlap(tickets.forGroup(roster.groups().get(i)), fleet.events(), fleet.slots());
        }
    }

    Roster roster() {
        return roster;
    }

    /** Call under the placement lock. */
    void readLedger(Ledger ledger, long nowNanos) {
        ledger.refresh(roster, nowNanos);
        for (Overlap overlap : byGroup) {
            overlap.readLedger(ledger);
        }
    }

    Offer offer(int position) {
        return new Offer(roster.get(position), roster.mode(position), byGroup[roster.groupNumber(position)]);
    }

    List<Offer> offers() {
        List<Offer> offers = new ArrayList<>(roster.size());
        for (int position = 0; position < roster.size(); position++) {
            offers.add(offer(position));
        }
        return offers;
    }

    int cachedTokens(int position) {
        return byGroup[roster.groupNumber(position)].cachedTokens(roster.slot(position), roster.mode(position));
    }

    /** 0 for a worker that was not surveyed. */
    int cachedTokensOn(Worker worker) {
        int position = roster.indexOf(worker);
        return position < 0 ? 0 : cachedTokens(position);
    }
}
