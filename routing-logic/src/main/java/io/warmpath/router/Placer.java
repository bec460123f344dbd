package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.policy.Candidate;
import io.warmpath.policy.Policy;
import io.warmpath.time.TimeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Chooses a worker and reserves it in one atomic step, so that simultaneous requests see each other. Thread-safe. */
final class Placer {
    /**
     * How to choose.
     *
     * @param remoteFromTokens from how many uncached tokens another worker will do the prefill
     * @param books false to explain the choice, worker by worker, and leave no trace
     */
    record Order(
            Policy policy,
            Preferences.Wish wish,
            Predicate<Worker> isFree,
            int fallbacks,
            double remoteFromTokens,
            boolean books) {}

    private final TimeSource scheduler;
    private final RouterListener watcher;
    private final Ledger ledger = new Ledger();

    // Guarded by the ledger.
    private final Preferences preferences = new Preferences();
    private final RandomGenerator random;

    Placer(RandomGenerator random, TimeSource scheduler, RouterListener watcher) {
        this.random = random;
        this.scheduler = scheduler;
        this.watcher = watcher;
    }

    /** The longest hit that any of the workers offers. */
    int mostCachedTokens(Survey survey) {
        synchronized (ledger) {
            survey.readLedger(ledger, scheduler.nanoTime());
        }
        return IntStream.range(0, survey.roster().size())
                .map(survey::cachedTokens)
                .max()
                .orElse(0);
    }

    Choice place(Survey survey, Order order) {
        List<Offer> offers;
        Offer chosen;
        List<WorkerScore> standings;
        boolean bySession;
        boolean remote;
        Claim claim = null;
        synchronized (ledger) {
            long now = scheduler.nanoTime();
            survey.readLedger(ledger, now);
            Worker home = preferences.homeOf(order.wish());
            offers = isSampled(survey, order) ? Shortlist.of(survey, home, order.isFree(), random) : survey.offers();
            List<Offer> preferred = worthTaking(preferences.narrow(offers, order.wish(), now), order.isFree());
            List<Candidate> candidates = candidates(preferred, now);
            int position = order.policy().choose(candidates, random);
            chosen = preferred.get(position);
            bySession = chosen.worker() == home;
            double uncached = candidates.get(position).match().uncachedTokens();
            remote = uncached >= order.remoteFromTokens();
            if (order.books()) {
                standings = besideRival(chosen, candidates.get(position), offers, now);
                claim = book(
                        new Claim.Terms(
                                chosen.worker(), chosen.mode(), chosen.ticket(), remote ? 0 : uncached, order.wish()),
                        watcher,
                        now);
            } else {
                standings = allStandings(chosen, offers, order.policy(), now);
            }
        }
        Worker worker = chosen.worker();
        PromptBlocks ticket = chosen.ticket();
        if (claim != null) {
            worker.blocks().routed(ticket.keys(), ticket.announcedKeys());
        }
        // An engine counts what it fetches from a prefill worker as cached.
        OptionalInt cachedByEvents = worker.hasEvents() && ticket.announcedKeys() > 0 && !remote
                ? OptionalInt.of(chosen.overlap().cachedTokens(worker.slot(), Mode.EVENTS))
                : OptionalInt.empty();
        List<String> fallbacks = Fallbacks.among(offers, worker, order.fallbacks());
        return new Choice(
                chosen, chosen.cachedTokens(), cachedByEvents, bySession, remote, fallbacks, standings, claim);
    }

    /** A sample could miss the few workers that have an adapter loaded. */
    private static boolean isSampled(Survey survey, Order order) {
        return survey.roster().size() > Shortlist.WHOLE_UP_TO
                && order.policy().choosesFromSample()
                && order.wish().adapter() == null
                && order.books();
    }

    /** A worker that is busy for the request's class stays a candidate only if it holds more than any free one. */
    private static List<Offer> worthTaking(List<Offer> offers, Predicate<Worker> isFree) {
        List<Offer> taken = new ArrayList<>(offers.size());
        int mostOnFree = 0;
        for (Offer offer : offers) {
            if (isFree.test(offer.worker())) {
                taken.add(offer);
                mostOnFree = Math.max(mostOnFree, offer.cachedTokens());
            }
        }
        if (taken.isEmpty() || taken.size() == offers.size()) {
            return offers;
        }
        for (Offer offer : offers) {
            if (offer.cachedTokens() > mostOnFree) {
                taken.add(offer);
            }
        }
        return taken;
    }

    private List<Candidate> candidates(List<Offer> offers, long nowNanos) {
        List<Candidate> candidates = new ArrayList<>(offers.size());
        for (Offer offer : offers) {
            candidates.add(candidate(offer, nowNanos));
        }
        return candidates;
    }

    private Candidate candidate(Offer offer, long nowNanos) {
        Worker worker = offer.worker();
        boolean byEvents = offer.mode() == Mode.EVENTS;
        long tailAge = byEvents ? worker.blocks().tailAgeNanos() : ledger.tailAgeNanos(worker);
        double indexed = byEvents
                ? (double) worker.blocks().blocks() * worker.blockSize()
                : ledger.sentKeys(worker) * offer.ticket().tokensPerKey();
        return new Candidate(
                offer.overlap().match(worker, offer.mode()),
                worker.load().snapshot(nowNanos),
                new Candidate.Cache(
                        worker.blockSize(),
                        worker.capacityTokens(),
                        (long) indexed,
                        offer.ticket().isBlank() ? -1 : tailAge));
    }

    private List<WorkerScore> besideRival(Offer chosen, Candidate asChosen, List<Offer> offers, long nowNanos) {
        Offer rival = null;
        for (Offer offer : offers) {
            if (offer.worker() != chosen.worker() && (rival == null || offer.cachedTokens() > rival.cachedTokens())) {
                rival = offer;
            }
        }
        WorkerScore first = WorkerScore.of(chosen, asChosen, Double.NaN, true);
        return rival == null
                ? List.of(first)
                : List.of(first, WorkerScore.of(rival, candidate(rival, nowNanos), Double.NaN, false));
    }

    private List<WorkerScore> allStandings(Offer chosen, List<Offer> offers, Policy policy, long nowNanos) {
        List<Candidate> candidates = candidates(offers, nowNanos);
        ToDoubleFunction<Candidate> cost = policy.costAmong(candidates);
        return IntStream.range(0, offers.size())
                .mapToObj(i -> WorkerScore.of(
                        offers.get(i),
                        candidates.get(i),
                        cost.applyAsDouble(candidates.get(i)),
                        offers.get(i).worker() == chosen.worker()))
                .toList();
    }

    /** Books a worker that the proxy reached instead of our choice. */
    Claim move(Claim.Terms terms) {
        return bookUnchosen(terms, watcher);
    }

    /** Books another replica's choice. */
    Claim mirror(Worker worker, ReplicaEvent.Placed note) {
        Preferences.Wish wish = new Preferences.Wish(note.session(), null);
        return bookUnchosen(new Claim.Terms(worker, worker.mode(), note.ticket(), note.prefillTokens(), wish), null);
    }

    private Claim bookUnchosen(Claim.Terms terms, @Nullable RouterListener replicas) {
        terms.worker().blocks().routed(terms.ticket().keys(), terms.ticket().announcedKeys());
        synchronized (ledger) {
            long now = scheduler.nanoTime();
            ledger.refresh(Roster.of(List.of(terms.worker())), now);
            return book(terms, replicas, now);
        }
    }

    private Claim book(Claim.Terms terms, @Nullable RouterListener replicas, long nowNanos) {
        preferences.placed(terms.wish(), terms.worker());
        return new Claim(ledger, terms, replicas, nowNanos);
    }
}
