package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Pool;
import io.warmpath.fleet.Scheduler;
import io.warmpath.fleet.Worker;
import io.warmpath.policy.Candidate;
import io.warmpath.policy.Policy;
import io.warmpath.settings.RoutingSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Chooses a worker and reserves it in one atomic step, so that simultaneous requests see each other. Thread-safe. */
final class Placer {
    private static final int FALLBACKS = 2;

    private final Policy defaultPolicy;
    private final Map<String, Policy> policyByModel = new HashMap<>();
    private final Scheduler scheduler;
    private final Ledger ledger = new Ledger();

    // Guarded by the ledger.
    private final Preferences preferences = new Preferences();
    private final RandomGenerator random;

    /**
     * A choice that has been booked.
     *
     * @param cachedByEvents the hit that the worker's events promise, in whatever mode; empty without events
     */
    record Choice(
            Offer offer,
            int cachedTokens,
            OptionalInt cachedByEvents,
            boolean bySession,
            List<String> fallbacks,
            Claim claim) {}

    Placer(RoutingSettings settings, RandomGenerator random, Scheduler scheduler) {

        this.defaultPolicy = Policy.of(settings.policy());
        settings.policyByModel().forEach((model, policy) -> policyByModel.put(model, Policy.of(policy)));
        this.random = random;
        this.scheduler = scheduler;
    }

    /** The longest hit that any of the workers offers. */
    int mostCachedTokens(Survey survey) {
        synchronized (ledger) {
            survey.readLedger(ledger, scheduler.nanoTime());
        }
        return survey.offers().stream().mapToInt(survey::cachedTokens).max().orElse(0);
    }

    Choice place(Pool pool, Survey survey, Preferences.Wish wish, Predicate<Worker> isFree) {
        List<Offer> offers = survey.offers();
        Offer chosen;
        Claim claim;
        boolean bySession;
        synchronized (ledger) {
            long now = scheduler.nanoTime();
            survey.readLedger(ledger, now);
            List<Offer> preferred = worthTaking(preferences.narrow(offers, wish, now), survey, isFree);
            List<Candidate> candidates = new ArrayList<>(preferred.size());
            for (Offer offer : preferred) {
                candidates.add(candidate(offer, survey.overlapOf(offer), now));
            }
            int position = policyFor(pool).choose(candidates, random);
            chosen = preferred.get(position);
            claim = new Claim(ledger, chosen, candidates.get(position).match().uncachedTokens(), now);
            bySession = chosen.worker() == preferences.homeOf(wish);
            preferences.placed(wish, chosen.worker());
        }
        Worker worker = chosen.worker();
        Ticket ticket = chosen.ticket();
        worker.blocks().routed(ticket.keys(), ticket.announcedKeys());
        Overlap overlap = survey.overlapOf(chosen);
        OptionalInt cachedByEvents = worker.hasEvents() && ticket.announcedKeys() > 0
                ? OptionalInt.of(overlap.cachedTokens(worker, Mode.EVENTS))
                : OptionalInt.empty();
        int cachedTokens = overlap.cachedTokens(worker, chosen.mode());
        return new Choice(chosen, cachedTokens, cachedByEvents, bySession, fallbacks(offers, worker), claim);
    }

    /** A worker that is busy for the request's class stays a candidate only if it holds more than any free one. */
    private static List<Offer> worthTaking(List<Offer> offers, Survey survey, Predicate<Worker> isFree) {
        List<Offer> free =
                offers.stream().filter(offer -> isFree.test(offer.worker())).toList();
        if (free.isEmpty() || free.size() == offers.size()) {
            return offers;
        }
        int mostOnFree = free.stream().mapToInt(survey::cachedTokens).max().orElseThrow();
        return Stream.concat(free.stream(), offers.stream().filter(offer -> survey.cachedTokens(offer) > mostOnFree))
                .toList();
    }

    /** An adapter, or another name for a model, follows the model. */
    private Policy policyFor(Pool pool) {
        if (policyByModel.isEmpty() || pool.model().isEmpty()) {
            return defaultPolicy;
        }
        return Stream.concat(Stream.of(pool.model()), pool.workers().get(0).profile().models().stream())
                .map(policyByModel::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(defaultPolicy);
    }

    private Candidate candidate(Offer offer, Overlap overlap, long nowNanos) {
        Worker worker = offer.worker();
        boolean byEvents = offer.mode() == Mode.EVENTS;
        long tailAge = byEvents ? worker.blocks().tailAgeNanos() : ledger.tailAgeNanos(worker);
        double indexed = byEvents
                ? (double) worker.blocks().blocks() * worker.blockSize()
                : ledger.sentKeys(worker) * offer.ticket().tokensPerKey();
        return new Candidate(
                overlap.match(worker, offer.mode()),
                worker.load().snapshot(nowNanos),
                new Candidate.Cache(
                        worker.blockSize(),
                        worker.capacityTokens(),
                        (long) indexed,
                        offer.ticket().isBlank() ? -1 : tailAge));
    }

    /** The least busy other servers. */
    private static List<String> fallbacks(List<Offer> offers, Worker chosen) {
        int[] requests = offers.stream()
                .mapToInt(offer -> offer.worker().load().activeRequests())
                .toArray();
        List<String> taken = new ArrayList<>(List.of(chosen.id().address()));
        while (taken.size() <= FALLBACKS) {
            int best = -1;
            for (int i = 0; i < offers.size(); i++) {
                if ((best < 0 || requests[i] < requests[best])
                        && !taken.contains(offers.get(i).worker().id().address())) {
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
