package io.warmpath.admission;

import io.warmpath.api.Rejection;
import io.warmpath.fleet.Worker;
import io.warmpath.settings.PolicyClass;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One class of one model: its waiters, what they amount to, and its limits. Guarded by the admission lock. */
final class ClassQueue {
    /** Clients' libraries ignore a longer {@code Retry-After}. */
    private static final int LONGEST_RETRY_SECONDS = 60;

    final PolicyClass rules;
    final QueueMeter meter;

    private final Busyness busyness;
    private final FairQueue waiters = new FairQueue();
    private long requests;
    private long promptTokens;
    private long cachedTokens;
    private long bytes;
    private long lastWaitNanos;
    private long nanosUntilReady = Busyness.UNKNOWN;

    ClassQueue(PolicyClass rules, int batchTokens, QueueMeter meter) {
        this.rules = rules;
        this.meter = meter;
        this.busyness = new Busyness(rules.busy(), batchTokens);
    }

    long size() {
        return requests;
    }

    boolean isEmpty() {
        return requests == 0;
    }

    boolean hasWaitersIn(Applicant.Lane lane) {
        return waiters.hasWaitersIn(lane);
    }

    /** Whether a new request can go to these workers of its lane without waiting. */
    boolean letsThrough(Applicant.Lane lane, List<Worker> workers, long nowNanos) {
        return !waiters.hasWaitersIn(lane) && busyness.nanosUntilFree(workers, nowNanos) == 0;
    }

    /** Counts a dispatch. */
    Applicant.Grant grant(Applicant.Request request, List<Worker> workers, long waitedNanos, long nowNanos) {
        meter.dispatched(request.uncachedTokens(), waitedNanos);
        return new Applicant.Grant(
                workers, worker -> busyness.nanosUntilFree(worker, nowNanos) == 0, rules.name(), waitedNanos);
    }

    /** The limit that the queue has reached already. The request that crosses one is still taken. */
    @Nullable
    Rejection reachedLimit(int servers) {
        PolicyClass.Limits limits = rules.limits();
        long most = times(limits.requests(), servers);
        if (requests >= most) {
            return rejection(Rejection.Limit.REQUESTS, requests, most);
        }
        most = times(limits.rawTokens(), servers);
        if (promptTokens >= most) {
            return rejection(Rejection.Limit.RAW_ISL_TOKENS, promptTokens, most);
        }
        most = times(limits.cachedTokens(), servers);
        return cachedTokens >= most ? rejection(Rejection.Limit.CACHED_TOKENS, cachedTokens, most) : null;
    }

    private static long times(long perServer, int servers) {
        return servers > 0 && perServer > Long.MAX_VALUE / servers ? Long.MAX_VALUE : perServer * servers;
    }

    /** Counts a rejection. The latest wait is about how long the queue takes to turn over, so retry after that. */
    Rejection rejection(Rejection.Limit kind, long current, long limit) {
        meter.rejected(kind);
        long seconds = Math.min(LONGEST_RETRY_SECONDS, Math.max(1, Math.round((double) lastWaitNanos / 1e9)));
        return new Rejection(rules.name(), kind, current, limit, (int) seconds);
    }

    void add(Waiter waiter) {
        waiters.add(waiter);
        count(waiter.request, 1);
    }

    /** The first waiter that has a free worker. */
    @Nullable
    Waiter readyHead(long nowNanos) {
        nanosUntilReady = Busyness.UNKNOWN;
        return waiters.head(lane -> {
            long nanos = busyness.nanosUntilFree(lane.workers(nowNanos), nowNanos);
            nanosUntilReady = Math.min(nanosUntilReady, nanos);
            return nanos == 0;
        });
    }

    /** As of the last {@link #readyHead}. */
    long nanosUntilReady() {
        return nanosUntilReady;
    }

    @Nullable
    Waiter anyHead() {
        return waiters.head(lane -> true);
    }

    /** Call before a waiter is removed to be dispatched. */
    void charge(Waiter waiter) {
        waiters.charge(waiter);
    }

    /** Returns whether it was still here. */
    boolean remove(Waiter waiter) {
        if (!waiters.remove(waiter)) {
            return false;
        }
        count(waiter.request, -1);
        return true;
    }

    void waited(long nanos) {
        lastWaitNanos = nanos;
    }

    private void count(Applicant.Request request, long sign) {
        requests += sign;
        promptTokens += sign * request.promptTokens();
        cachedTokens += sign * request.cachedTokens();
        bytes += sign * request.bytes();
        meter.holds(requests, promptTokens, cachedTokens, bytes);
    }
}
