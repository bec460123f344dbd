package io.warmpath.flowcontrol;

import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.PrefillQueue;
import io.warmpath.fleet.Worker;
import io.warmpath.picker.FirstTokenLimit;
import io.warmpath.policy.WorkerCandidate;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One request's goal for its first token. It says which workers can take the request now, and which would be
 * late. Guarded by the flow-control lock until the request is dispatched.
 *
 * <p>An engine serves its queue in order, so whatever waits there is beyond the reach of priorities. A request is
 * therefore held here until a worker has KV space and a seat in its batch for it, and only a short queue of prefill.
 */
public final class FirstTokenGoal implements Gate, FirstTokenLimit {
    /** A worker's part of a prediction is stretched by this much, for its error. */
    private static final double MARGIN = 1.25;

    /** A wait here is harder to predict, and it is better to refuse a request at once than after it. */
    private static final double QUEUE_MARGIN = 2.5;

    /** The prefill that may wait in an engine, as a share of the goal. */
    private static final double BACKLOG_SHARE = 0.25;

    /** A worker is free up to this share of its cache. The space above is kept for requests that have a hit there. */
    private static final double FREE_CACHE_SHARE = 0.9;

    /** The rest is for output that the last scrape has not shown. */
    private static final double USABLE_CACHE_SHARE = 0.97;

    /** No probe is sent that would be late even at this speed. */
    private static final double BEST_TOKENS_PER_SECOND = 40_000;

    final Duration goal;
    private final long startNanos;
    private final int promptTokens;
    private final double backlogSeconds;
    private final QueueMeter meter;
    private final PredictionError error;
    private final Probes probes;

    /** Before the deadline by as much as predictions have lately been off. */
    private final long aimNanos;

    private double leastSeconds;
    private boolean isProbe;
    private volatile @Nullable Choice choice;
    private volatile long predictedNanos;
    private boolean missed;

    /** {@code tightest} is the shortest goal of any request that may come to the same workers. */
    FirstTokenGoal(
            Duration goal, Duration tightest, long startNanos, int promptTokens, ClassQueue queue, long nowNanos) {
        this.goal = goal;
        this.startNanos = startNanos;
        this.promptTokens = promptTokens;
        this.backlogSeconds = BACKLOG_SHARE * Math.min(goal.toNanos(), tightest.toNanos()) / 1e9;
        this.meter = queue.meter;
        this.error = queue.predictionError;
        this.probes = queue.model.probes;
        this.aimNanos = startNanos + (long) (goal.toNanos() * (1 - error.share(nowNanos)));
    }

    long deadlineNanos() {
        return startNanos + goal.toNanos();
    }

    /** Whether the request could be on time, if it had the longest hit on the fastest worker and nothing ahead of it. */
    boolean isPossible(List<Worker> workers, List<Worker> prefillers, int cachedTokens, long nowNanos) {
        leastSeconds = Stream.of(workers, prefillers)
                .flatMap(role -> role.stream().limit(ModelWorkers.LARGE))
                .mapToDouble(worker -> prefillSeconds(worker.load().snapshot(nowNanos), promptTokens - cachedTokens))
                .min()
                .orElse(0);
        return predict(0, leastSeconds, nowNanos);
    }

    /** Whether the request would be on time after this long in our queue. Call after {@link #isPossible}. */
    boolean survives(long waitNanos, long nowNanos) {
        return predict(waitNanos / 1e9, leastSeconds, nowNanos);
    }

    /** When the request has to leave our queue, at the latest. */
    long latestStartNanos() {
        return aimNanos - (long) (MARGIN * leastSeconds * 1e9);
    }

    /** Whether it is worth sending a request that seems too slow, to find out if the workers are faster than we think. */
    boolean becomesProbe(List<Worker> workers, int cachedTokens, long nowNanos) {
        isProbe = (promptTokens - cachedTokens) / BEST_TOKENS_PER_SECOND < (deadlineNanos() - nowNanos) / 1e9
                && workers.stream().limit(ModelWorkers.LARGE).anyMatch(worker -> probes.isDue(worker, nowNanos));
        return isProbe;
    }

    private boolean predict(double waitSeconds, double workerSeconds, long nowNanos) {
        predictedNanos = nowNanos - startNanos + (long) ((waitSeconds + workerSeconds) * 1e9);
        return QUEUE_MARGIN * waitSeconds + MARGIN * workerSeconds <= (aimNanos - nowNanos) / 1e9;
    }

    private double prefillSeconds(WorkerCandidate.Load load, double uncachedTokens) {
        return load.speed().seconds(uncachedTokens, Math.max(0, promptTokens - uncachedTokens))
                + PrefillQueue.STEP_TOKENS * load.secondsPerToken();
    }

    @Override
    public long nanosUntilFree(Worker worker, long nowNanos) {
        WorkerCandidate.Load load = worker.load().snapshot(nowNanos);
        return hasSpace(worker, load, promptTokens, FREE_CACHE_SHARE)
                ? (long) Math.max(0, (load.queueSeconds() - backlogSeconds) * 1e9)
                : UNKNOWN;
    }

    private static boolean hasSpace(Worker worker, WorkerCandidate.Load load, int addedTokens, double cacheShare) {
        long capacity = worker.profile().capacityTokens();
        boolean fits = capacity == 0 || load.activeTokens() + addedTokens <= cacheShare * capacity;
        return load.requests() == 0
                || (fits && load.requests() < worker.batchLimit().requests());
    }

    @Override
    public boolean isMetBy(Worker worker, WorkerCandidate candidate, double seconds, long nowNanos) {
        return predict(0, seconds, nowNanos)
                && hasSpace(worker, candidate.load(), candidate.match().addedTokens(), USABLE_CACHE_SHARE);
    }

    @Override
    public boolean isToBeProbed(Worker worker, long nowNanos) {
        return isProbe && probes.isDue(worker, nowNanos);
    }

    @Override
    public boolean accepts(Worker worker, WorkerCandidate candidate, double seconds, long nowNanos) {
        missed = !isMetBy(worker, candidate, seconds, nowNanos) && !isProbe;
        choice = new Choice(worker, nowNanos);
        if (isProbe) {
            probes.sent(worker, nowNanos);
        }
        return !missed;
    }

    /** Whether the last choice found no worker that would be on time. */
    public boolean isMissed() {
        return missed;
    }

    /** Whether the chosen worker's speed is in doubt, so that this request's first token should be timed. */
    public boolean needsTiming() {
        Choice chosen = choice;
        return chosen != null && (isProbe || probes.isUnderrated(chosen.worker()));
    }

    /** The latest prediction, from the request's arrival. */
    Duration predicted() {
        return Duration.ofNanos(predictedNanos);
    }

    /** The request's first token has been seen. May be called on any thread. */
    public void observed(long nowNanos) {
        Choice chosen = choice;
        if (chosen != null) {
            probes.observed(
                    chosen.worker(),
                    nowNanos - chosen.atNanos(),
                    startNanos + predictedNanos - chosen.atNanos(),
                    nowNanos);
        }
        error.observe((double) (nowNanos - startNanos - predictedNanos) / goal.toNanos(), nowNanos);
        meter.firstToken(predictedNanos, nowNanos - startNanos, goal.toNanos());
    }

    private record Choice(Worker worker, long atNanos) {}
}
