package io.warmpath.picker;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.api.Mode;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.index.MemoryBudget;
import io.warmpath.picker.PrefixMatches.WorkerMatch;
import io.warmpath.picker.WorkerChooser.Choice;
import io.warmpath.policy.WorkerCandidate;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.time.TimeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Picks a worker and reserves it in one atomic step, so that simultaneous requests see each other. Thread-safe. Its
 * lock is the picker lock of docs/contribute/architecture.md.
 */
public final class WorkerPicker {
    /** A worker as it was reserved under the lock. The rest of a {@link PickResult} is worked out after it. */
    private record Taken(
            Choice choice,
            boolean computes,
            @Nullable PeerPull pull,
            List<WorkerScore> scores,
            @Nullable WorkerReservation reservation) {}

    private final TimeSource time;
    private final Object lock = new Object();

    @GuardedBy("lock")
    private final PlacementState state;

    @GuardedBy("lock")
    private final AffinityFilter affinity;

    @GuardedBy("lock")
    private final WorkerChooser chooser;

    public WorkerPicker(RandomGenerator random, TimeSource time, MemoryBudget memory) {
        this.state = new PlacementState(memory);
        this.affinity = new AffinityFilter(memory.ids());
        this.chooser = new WorkerChooser(state, affinity, random);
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

    /**
     * Picks the decode worker and, where that is called for, a prefill worker. Null, with nothing reserved, if the request
     * would miss its goal.
     *
     * @param onPrefillers null if no prefill worker can take the request
     */
    public @Nullable Picks pick(PrefixMatches matches, @Nullable PrefixMatches onPrefillers, PickOptions options) {
        Taken decode;
        Taken prefill = null;
        synchronized (lock) {
            long now = time.nanoTime();
            Choice prefiller = onPrefillers == null ? null : choosePrefiller(onPrefillers, options, now);
            PrefillChoice ways = new PrefillChoice(prefiller, options, now);
            Choice chosen = chooser.choose(matches, options, ways::firstTokenSeconds, now);
            FirstTokenLimit goal = options.goal();
            if (goal != null
                    && !goal.accepts(
                            chosen.worker(),
                            chosen.candidate(),
                            ways.firstTokenSeconds(chosen.worker(), chosen.candidate()),
                            now)) {
                return null;
            }
            if (onPrefillers != null && prefiller != null && ways.isRemote(chosen.worker(), chosen.candidate())) {
                prefill = take(prefiller, onPrefillers, options.forPrefill(), true, now);
            }
            decode = take(chosen, matches, options, prefill == null, now);
        }
        return new Picks(
                result(decode, matches, options.fallbacks()),
                prefill == null || onPrefillers == null ? null : result(prefill, onPrefillers, 0));
    }

    /** For a request whose first prefill worker has failed. */
    public PickResult pickPrefiller(PrefixMatches onPrefillers, PickOptions options) {
        Taken taken;
        synchronized (lock) {
            long now = time.nanoTime();
            taken = take(choosePrefiller(onPrefillers, options, now), onPrefillers, options.forPrefill(), true, now);
        }
        return result(taken, onPrefillers, 0);
    }

    @GuardedBy("lock")
    private Choice choosePrefiller(PrefixMatches onPrefillers, PickOptions options, long nowNanos) {
        return chooser.choose(
                onPrefillers,
                options.forPrefill(),
                (worker, candidate) -> PrefillChoice.secondsAlone(candidate),
                nowNanos);
    }

    @GuardedBy("lock")
    private Taken take(Choice choice, PrefixMatches matches, PickOptions options, boolean computes, long nowNanos) {
        Worker worker = choice.worker();
        PrefillSettings settings = options.prefill();
        // A sidecar writes the prefill leg itself.
        boolean mayPull = computes && settings.peerPort() > 0 && (settings.direct() || worker.role() == Role.DECODE);
        PeerPull pull = mayPull ? PeerPull.cheapest(choice, nowNanos) : null;
        if (options.explainOnly()) {
            return new Taken(choice, computes, pull, chooser.scoreAll(choice, options.policy(), nowNanos), null);
        }
        List<WorkerScore> scores = chooser.scoreWithRival(choice, nowNanos);
        WorkerCandidate.Match held = choice.candidate().match();
        double pulled = pull == null ? 0 : pull.tokens();
        PromptBlocks blocks = choice.match().blocks();
        boolean willHold = matches.reaches(worker) && worker.disaggregation().cachesPrefixes();
        affinity.placed(options.affinity(), worker);
        WorkerReservation reservation = state.reserve(
                new WorkerReservation.Terms(
                        worker,
                        willHold ? blocks : blocks.withoutKeys(),
                        computes ? Math.max(0, held.uncachedTokens() - pulled) : 0,
                        options.affinity(),
                        false),
                choice.match().mode(),
                nowNanos);
        reservation.loads = computes ? held : null;
        reservation.fetchedTokens = computes ? pulled : held.uncachedTokens();
        return new Taken(choice, computes, pull, scores, reservation);
    }

    private static PickResult result(Taken taken, PrefixMatches matches, int fallbacks) {
        WorkerMatch chosen = taken.choice().match();
        Worker worker = chosen.worker();
        PromptBlocks blocks = chosen.blocks();
        PeerPull pull = taken.pull();
        boolean reaches = matches.reaches(worker);
        if (taken.reservation() != null) {
            noteRouted(worker, blocks);
        }
        // An engine counts what it fetches from another worker as cached.
        boolean eventsTell =
                worker.hasEvents() && blocks.verifiableBlocks() > 0 && taken.computes() && pull == null && reaches;
        return new PickResult(
                worker,
                blocks.isUnhashed() ? Mode.NONE : blocks.textBytes() > 0 ? Mode.TEXT : chosen.mode(),
                taken.choice().reason(),
                blocks,
                reaches ? taken.choice().candidate().match().hitTokens() + (pull == null ? 0 : pull.tokens()) : 0,
                eventsTell ? chosen.byEvents() : null,
                pull == null ? null : pull.source(),
                fallbacks(taken.choice().weighed(), worker.id(), fallbacks),
                taken.scores(),
                taken.reservation());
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
        worker.blocks()
                .routed(
                        prompt.keys(),
                        prompt.verifiableBlocks(),
                        prompt.isExact() ? prompt.promptTokens() : 0,
                        prompt.lastTokens());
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
