package io.warmpath.picker;

import io.warmpath.api.Reason;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.log.FaultLog;
import io.warmpath.picker.PrefixMatches.WorkerMatch;
import io.warmpath.policy.RoutingPolicy;
import io.warmpath.policy.WorkerCandidate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Narrows the workers of one role, and lets the policy choose. It reserves nothing. Not thread-safe: {@link WorkerPicker} guards it. */
record WorkerChooser(PlacementState state, AffinityFilter affinity, RandomGenerator random) {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerChooser.class);

    /** The chosen worker, and all that were weighed. */
    record Choice(WorkerMatch match, WorkerCandidate candidate, Reason reason, List<WorkerMatch> weighed) {
        Worker worker() {
            return match.worker();
        }
    }

    Choice choose(
            PrefixMatches matches,
            PickOptions options,
            ToDoubleBiFunction<Worker, WorkerCandidate> firstTokenSeconds,
            long nowNanos) {
        matches.completeFrom(state, nowNanos);
        WorkerId sessionWorker = affinity.sessionWorker(options.affinity());
        List<WorkerMatch> weighed = weighsOnlySome(matches, options)
                ? CandidateSampler.of(matches, sessionWorker, options.isFree(), random)
                : matches.all();
        List<WorkerMatch> filtered =
                withoutSaturated(affinity.narrow(weighed, options.affinity(), nowNanos), options.isFree());
        FirstTokenLimit goal = options.goal();
        if (goal != null) {
            List<WorkerMatch> onTime = onTime(filtered, goal, firstTokenSeconds, nowNanos);
            if (onTime.isEmpty() && sessionWorker != null) {
                filtered = withoutSaturated(
                        affinity.narrow(weighed, options.affinity().withoutSession(), nowNanos), options.isFree());
                onTime = onTime(filtered, goal, firstTokenSeconds, nowNanos);
            }
            filtered = onTime.isEmpty() ? List.of(soonest(filtered, goal, firstTokenSeconds, nowNanos)) : onTime;
        }
        List<WorkerCandidate> candidates = candidates(filtered, nowNanos);
        OptionalInt byPolicy = ask(options.policy(), candidates);
        int position =
                byPolicy.isPresent() ? byPolicy.getAsInt() : RoutingPolicy.LEAST_REQUEST.choose(candidates, random);
        WorkerMatch chosen = filtered.get(position);
        WorkerCandidate candidate = candidates.get(position);
        Reason reason =
                byPolicy.isPresent() ? reasonFor(chosen, candidate.match(), sessionWorker) : Reason.INTERNAL_ERROR;
        return new Choice(chosen, candidate, reason, weighed);
    }

    private List<WorkerMatch> onTime(
            List<WorkerMatch> matches,
            FirstTokenLimit goal,
            ToDoubleBiFunction<Worker, WorkerCandidate> seconds,
            long nowNanos) {
        return matches.stream()
                .filter(match -> {
                    WorkerCandidate candidate = state.candidate(match, nowNanos);
                    return goal.isMetBy(
                            match.worker(), candidate, seconds.applyAsDouble(match.worker(), candidate), nowNanos);
                })
                .toList();
    }

    private WorkerMatch soonest(
            List<WorkerMatch> matches,
            FirstTokenLimit goal,
            ToDoubleBiFunction<Worker, WorkerCandidate> seconds,
            long nowNanos) {
        return Collections.min(
                matches,
                Comparator.comparing((WorkerMatch match) -> !goal.isToBeProbed(match.worker(), nowNanos))
                        .thenComparingDouble(
                                match -> seconds.applyAsDouble(match.worker(), state.candidate(match, nowNanos))));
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

    private List<WorkerCandidate> candidates(List<WorkerMatch> matches, long nowNanos) {
        List<WorkerCandidate> candidates = new ArrayList<>(matches.size());
        for (WorkerMatch match : matches) {
            candidates.add(state.candidate(match, nowNanos));
        }
        return Collections.unmodifiableList(candidates);
    }

    /** Empty if the policy fails, as one from outside our jar may. */
    private OptionalInt ask(RoutingPolicy policy, List<WorkerCandidate> candidates) {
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

    /** Of the chosen worker, and of the other that holds most. */
    List<WorkerScore> scoreWithRival(Choice choice, long nowNanos) {
        WorkerMatch rival = null;
        for (WorkerMatch match : choice.weighed()) {
            if (match.worker() != choice.worker() && (rival == null || match.cachedTokens() > rival.cachedTokens())) {
                rival = match;
            }
        }
        WorkerScore first = WorkerScore.of(choice.match(), choice.candidate(), Double.NaN, true);
        return rival == null
                ? List.of(first)
                : List.of(first, WorkerScore.of(rival, state.candidate(rival, nowNanos), Double.NaN, false));
    }

    List<WorkerScore> scoreAll(Choice choice, RoutingPolicy policy, long nowNanos) {
        List<WorkerMatch> matches = choice.weighed();
        List<WorkerCandidate> candidates = candidates(matches, nowNanos);
        ToDoubleFunction<WorkerCandidate> cost = policy.costAmong(candidates);
        return IntStream.range(0, matches.size())
                .mapToObj(i -> WorkerScore.of(
                        matches.get(i),
                        candidates.get(i),
                        cost.applyAsDouble(candidates.get(i)),
                        matches.get(i).worker() == choice.worker()))
                .toList();
    }
}
