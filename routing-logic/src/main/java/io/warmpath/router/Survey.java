package io.warmpath.router;

import io.warmpath.fleet.Fleet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;

/** One request's offers, with what the event index says of them at one moment. */
final class Survey {
    private final List<Offer> offers;
    private final IdentityHashMap<Ticket, Overlap> overlaps = new IdentityHashMap<>(2);

    /** Needs no lock. */
    Survey(List<Offer> offers, Fleet fleet) {
        this.offers = offers;
        int slots = fleet.workers().size();
        for (Offer offer : offers) {
            overlaps.computeIfAbsent(offer.ticket(), ticket -> new Overlap(ticket, fleet.events(), slots));
        }
    }

    List<Offer> offers() {
        return offers;
    }

    /** Call under the placement lock. */
    void readLedger(Ledger ledger, long nowNanos) {
        ledger.refresh(offers, nowNanos);
        overlaps.values().forEach(overlap -> overlap.readLedger(ledger));
    }

    int cachedTokens(Offer offer) {
        return overlapOf(offer).cachedTokens(offer.worker(), offer.mode());
    }

    Overlap overlapOf(Offer offer) {
        return Objects.requireNonNull(overlaps.get(offer.ticket()));
    }
}
