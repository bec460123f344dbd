package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.policy.Candidate;
import io.warmpath.policy.Policy;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.random.RandomGenerator;

/** Chooses a worker and reserves it in one atomic step, so that simultaneous requests see each other. Thread-safe. */
final class Placer {
    private static final int FALLBACKS = 2;

    private final Fleet fleet;
    private final Policy policy;
    private final RandomGenerator random; // guarded by the ledger
    private final Scheduler scheduler;
    private final Ledger ledger = new Ledger();

    /**
     * A choice that has been booked.
     *
     * @param cachedByEvents the hit that the worker's events promise, in whatever mode; empty without events
     */
    record Choice(Offer offer, int cachedTokens, OptionalInt cachedByEvents, List<String> fallbacks, Claim claim) {}

    Placer(Fleet fleet, Policy policy, RandomGenerator random, Scheduler scheduler) {
        this.fleet = fleet;
        this.policy = policy;
        this.random = random;
        this.scheduler = scheduler;
    }

    Choice place(List<Offer> offers) {
        Map<Ticket, Overlap> overlaps = new IdentityHashMap<>(2);
        int slots = fleet.workers().size();
        for (Offer offer : offers) {
            overlaps.computeIfAbsent(offer.ticket(), ticket -> new Overlap(ticket, fleet.events(), slots));
        }
        List<Candidate> candidates = new ArrayList<>(offers.size());
        Offer chosen;
        Claim claim;
        synchronized (ledger) {
            long now = scheduler.nanoTime();
            ledger.refresh(offers, now);
            overlaps.values().forEach(overlap -> overlap.readLedger(ledger));
            for (Offer offer : offers) {
                candidates.add(candidate(offer, Objects.requireNonNull(overlaps.get(offer.ticket())), now));
            }
            int position = policy.choose(candidates, random);
            chosen = offers.get(position);
            claim = new Claim(ledger, chosen, candidates.get(position).uncachedTokens(), now);
        }
        Worker worker = chosen.worker();
        Ticket ticket = chosen.ticket();
        worker.blocks().routed(ticket.keys(), ticket.announcedKeys());
        Overlap overlap = Objects.requireNonNull(overlaps.get(ticket));
        OptionalInt cachedByEvents = worker.hasEvents() && ticket.announcedKeys() > 0
                ? OptionalInt.of(overlap.cachedTokens(worker, Mode.EVENTS))
                : OptionalInt.empty();
        int cachedTokens = overlap.cachedTokens(worker, chosen.mode());
        return new Choice(chosen, cachedTokens, cachedByEvents, fallbacks(offers, candidates, worker), claim);
    }

    private Candidate candidate(Offer offer, Overlap overlap, long nowNanos) {
        Worker worker = offer.worker();
        long tailAge = offer.mode() == Mode.EVENTS ? worker.blocks().tailAgeNanos() : ledger.tailAgeNanos(worker);
        return new Candidate(
                overlap.uncachedTokens(worker, offer.mode()),
                worker.load().queuedTokens(nowNanos),
                worker.load().requests(nowNanos),
                offer.ticket().isBlank() ? -1 : tailAge);
    }

    /** The least busy other servers. */
    private static List<String> fallbacks(List<Offer> offers, List<Candidate> candidates, Worker chosen) {
        List<String> taken = new ArrayList<>(List.of(chosen.id().address()));
        while (taken.size() <= FALLBACKS) {
            int best = -1;
            for (int i = 0; i < offers.size(); i++) {
                boolean better = best < 0
                        || candidates.get(i).requests() < candidates.get(best).requests();
                if (better && !taken.contains(offers.get(i).worker().id().address())) {
                    best = i;
                }
            }
            if (best < 0) {
                break;
            }
            taken.add(offers.get(best).worker().id().address());
        }
        return List.copyOf(taken.subList(1, taken.size()));
    }

    /** Books a worker that the proxy reached instead of our choice. */
    Claim claim(Offer offer) {
        synchronized (ledger) {
            return new Claim(ledger, offer, offer.ticket().promptTokens(), scheduler.nanoTime());
        }
    }
}
