package io.warmpath.picker;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.index.MemoryBudget;
import io.warmpath.log.FaultLog;
import io.warmpath.picker.PrefixMatches.WorkerMatch;
import io.warmpath.policy.RoutingPolicy;
import io.warmpath.policy.WorkerCandidate;
import io.warmpath.time.TimeSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Picks a worker and reserves it in one atomic step, so that simultaneous requests see each other. Thread-safe. Its
 * lock is the picker lock of docs/architecture.md.
 */
public final class WorkerPicker {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerPicker.class);

    private final TimeSource time;
    private final Object lock = new Object();

    @GuardedBy("lock")
    private final PlacementState state;

    @GuardedBy("lock")
    private final AffinityFilter affinity;

    @GuardedBy("lock")
    private final RandomGenerator random;

    public WorkerPicker(RandomGenerator random, TimeSource time, MemoryBudget memory) {
        this.state = new PlacementState(memory);
        this.affinity = new AffinityFilter(memory.ids());
        this.random = random;
        this.time = time;
    }

    /** The longest hit that any of the workers offers. */
    public int mostCachedTokens(PrefixMatches matches) {
        synchronized (lock) {
            matches.completeFrom(state, time.nanoTime());
        }
        return IntStream.range(0, matches.workers.size())
                .map(matches::cachedTokens)
                .max()
                .orElse(0);
    }

    public PickResult pick(PrefixMatches matches, PickOptions options) {
        List<WorkerMatch> weighed;
        WorkerMatch chosen;
        WorkerCandidate.Match held;
        Reason reason;
        boolean remote;
        List<WorkerScore> scores;
        WorkerReservation reservation = null;
        synchronized (lock) {
            long now = time.nanoTime();
            matches.completeFrom(state, now);
            WorkerId sessionWorker = affinity.sessionWorker(options.affinity());
            weighed = weighsOnlySome(matches, options)
                    ? CandidateSampler.of(matches, sessionWorker, options.isFree(), random)
                    : matches.all();
            List<WorkerMatch> filtered =
                    withoutSaturated(affinity.narrow(weighed, options.affinity(), now), options.isFree());
            List<WorkerCandidate> candidates = candidates(filtered, now);
            OptionalInt byPolicy = choose(options.policy(), candidates);
            int position =
                    byPolicy.isPresent() ? byPolicy.getAsInt() : RoutingPolicy.LEAST_REQUEST.choose(candidates, random);
            chosen = filtered.get(position);
            held = candidates.get(position).match();
            reason = byPolicy.isPresent() ? reasonFor(chosen, held, sessionWorker) : Reason.INTERNAL_ERROR;
            double uncached = held.uncachedTokens();
            remote = uncached >= options.remotePrefillTokens();
            if (options.explainOnly()) {
                scores = scoreAll(chosen, weighed, options.policy(), now);
            } else {
                scores = scoreWithRival(chosen, candidates.get(position), weighed, now);
                affinity.placed(options.affinity(), chosen.worker());
                reservation = state.reserve(
                        new WorkerReservation.Terms(
                                chosen.worker(), chosen.blocks(), remote ? 0 : uncached, options.affinity(), false),
                        chosen.mode(),
                        now);
                reservation.loads = remote ? null : held;
            }
        }
        Worker worker = chosen.worker();
        PromptBlocks blocks = chosen.blocks();
        if (reservation != null) {
            noteRouted(worker, blocks);
        }
        boolean reaches = matches.reaches(worker);
        // An engine counts what it fetches from a prefill worker as cached.
        PickResult.EventMatch byEvents =
                worker.hasEvents() && blocks.verifiableBlocks() > 0 && !remote && reaches ? chosen.byEvents() : null;
        Mode mode = blocks.isUnhashed() ? Mode.NONE : blocks.textBytes() > 0 ? Mode.TEXT : chosen.mode();
        List<String> fallbacks = fallbacks(weighed, worker.id(), options.fallbacks());
        return new PickResult(
                worker,
                mode,
                reason,
                blocks,
                reaches ? held.hitTokens() : 0,
                byEvents,
                remote,
                fallbacks,
                scores,
                reservation);
    }

    /** Reserves a worker that the gateway or another replica chose. */
    public WorkerReservation reserve(WorkerReservation.Terms terms) {
        noteRouted(terms.worker(), terms.blocks());
        synchronized (lock) {
            long now = time.nanoTime();
            state.refresh(new WorkerSnapshot(List.of(terms.worker()), now), now);
            affinity.placed(terms.affinity(), terms.worker());
            return state.reserve(terms, terms.worker().mode(), now);
        }
    }

    private static void noteRouted(Worker worker, PromptBlocks prompt) {
        worker.blocks().routed(prompt.keys(), prompt.verifiableBlocks(), prompt.isExact() ? prompt.promptTokens() : 0);
    }

    /** The worker took the request, so it will hold the prompt. Returns false if that was known already. */
    public boolean accept(WorkerReservation reservation) {
        WorkerReservation.Terms terms = reservation.unaccepted;
        if (terms == null) {
            return false;
        }
        reservation.unaccepted = null;
        synchronized (lock) {
            state.accept(reservation, terms.blocks(), time.nanoTime());
        }
        return true;
    }

    /** Call once. A prompt that the worker never accepted leaves no trace. */
    public void release(WorkerReservation reservation) {
        reservation.unaccepted = null;
        synchronized (lock) {
            state.release(reservation, time.nanoTime());
        }
    }

    /** Weighing only some workers could miss the few workers that have an adapter loaded. */
    private static boolean weighsOnlySome(PrefixMatches matches, PickOptions options) {
        return matches.workers.size() > ModelWorkers.LARGE
                && options.policy().choosesFromSample()
                && options.affinity().adapter() == null
                && !options.explainOnly();
    }

    /** A saturated worker stays a candidate only if it holds more of the prompt than any free worker. */
    private static List<WorkerMatch> withoutSaturated(List<WorkerMatch> matches, Predicate<Worker> isFree) {
        List<WorkerMatch> kept = new ArrayList<>(matches.size());
        int mostOnFree = 0;
        for (WorkerMatch match : matches) {
            if (isFree.test(match.worker())) {
                kept.add(match);
                mostOnFree = Math.max(mostOnFree, match.cachedTokens());
            }
        }
        if (kept.isEmpty() || kept.size() == matches.size()) {
            return matches;
        }
        for (WorkerMatch match : matches) {
            if (match.cachedTokens() > mostOnFree) {
                kept.add(match);
            }
        }
        return kept;
    }

    @GuardedBy("lock")
    private List<WorkerCandidate> candidates(List<WorkerMatch> matches, long nowNanos) {
        List<WorkerCandidate> candidates = new ArrayList<>(matches.size());
        for (WorkerMatch match : matches) {
            candidates.add(state.candidate(match, nowNanos));
        }
        return Collections.unmodifiableList(candidates);
    }

    /** Empty if the policy fails, as one from outside our jar may. */
    @GuardedBy("lock")
    private OptionalInt choose(RoutingPolicy policy, List<WorkerCandidate> candidates) {
        try {
            return OptionalInt.of(Objects.checkIndex(policy.choose(candidates, random), candidates.size()));
        } catch (Throwable e) {
            FaultLog.report(LOG, "The policy failed, so the worker with the fewest requests is taken", e);
            return OptionalInt.empty();
        }
    }

    private static Reason reasonFor(WorkerMatch chosen, WorkerCandidate.Match held, @Nullable WorkerId sessionWorker) {
        Reason byCache = held.hitTokens() > 0 ? Reason.PREFIX : Reason.LOAD;
        return Objects.requireNonNullElse(
                chosen.blocks().degradedReason(),
                chosen.worker().id().equals(sessionWorker) ? Reason.SESSION : byCache);
    }

    @GuardedBy("lock")
    private List<WorkerScore> scoreWithRival(
            WorkerMatch chosen, WorkerCandidate asChosen, List<WorkerMatch> matches, long nowNanos) {
        WorkerMatch rival = null;
        for (WorkerMatch match : matches) {
            if (match.worker() != chosen.worker() && (rival == null || match.cachedTokens() > rival.cachedTokens())) {
                rival = match;
            }
        }
        WorkerScore first = WorkerScore.of(chosen, asChosen, Double.NaN, true);
        return rival == null
                ? List.of(first)
                : List.of(first, WorkerScore.of(rival, state.candidate(rival, nowNanos), Double.NaN, false));
    }

    @GuardedBy("lock")
    private List<WorkerScore> scoreAll(
            WorkerMatch chosen, List<WorkerMatch> matches, RoutingPolicy policy, long nowNanos) {
        List<WorkerCandidate> candidates = candidates(matches, nowNanos);
        ToDoubleFunction<WorkerCandidate> cost = policy.costAmong(candidates);
        return IntStream.range(0, matches.size())
                .mapToObj(i -> WorkerScore.of(
                        matches.get(i),
                        candidates.get(i),
                        cost.applyAsDouble(candidates.get(i)),
                        matches.get(i).worker() == chosen.worker()))
                .toList();
    }

    /** The least busy other servers that have the chosen rank, for the proxy to try if the connection is refused. */
    private static List<String> fallbacks(List<WorkerMatch> matches, WorkerId chosen, int most) {
        List<String> taken = new ArrayList<>(most);
        while (taken.size() < most) {
            String best = null;
            int fewest = Integer.MAX_VALUE;
            for (WorkerMatch match : matches) {
                WorkerId other = match.worker().id();
                int requests = match.worker().load().activeRequests();
                if (requests < fewest
                        && (chosen.rank().isEmpty() || chosen.rank().equals(other.rank()))
                        && !other.address().equals(chosen.address())
                        && !taken.contains(other.address())) {
                    best = other.address();
                    fewest = requests;
                }
            }
            if (best == null) {
                break;
            }
            taken.add(best);
        }
        return List.copyOf(taken);
    }
}
