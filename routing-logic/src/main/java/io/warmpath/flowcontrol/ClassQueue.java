package io.warmpath.flowcontrol;

import io.warmpath.api.Rejection;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSelector;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.settings.PolicyClass;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One class of one model: its requests, what they amount to, and its limits. Guarded by the flow-control lock. */
final class ClassQueue {
    /** Clients' libraries ignore a longer {@code Retry-After}. */
    private static final int LONGEST_RETRY_SECONDS = 60;

    final ModelQueues model;
    final PolicyClass rules;
    final QueueMeter meter;

    private final SaturationDetector saturation;
    private final FairQueue queued = new FairQueue();
    private long requests;
    private long promptTokens;
    private long cachedTokens;
    private long bytes;
    private long lastWaitNanos;
    private long nanosUntilReady = Gate.UNKNOWN;

    ClassQueue(ModelQueues model, PolicyClass rules, int batchTokens, QueueMeter meter) {
        this.model = model;
        this.rules = rules;
        this.meter = meter;
        this.saturation = new SaturationDetector(rules.busy(), batchTokens);
    }

    long size() {
        return requests;
    }

    boolean isEmpty() {
        return requests == 0;
    }

    boolean hasRequestsFor(WorkerSelector selector) {
        return queued.hasRequestsFor(selector);
    }

    /** Whether a new request can go to these workers without waiting. */
    boolean letsThrough(QueuedRequest request, List<Worker> workers, long nowNanos) {
        return !queued.hasRequestsFor(request.selector)
                && saturation.and(request.gate).nanosUntilAnyFree(workers, nowNanos) == 0;
    }

    /** Counts a dispatch. */
    FlowController.Grant grant(QueuedRequest request, WorkerSnapshot workers, boolean hasQueued, long nowNanos) {
        meter.dispatched(request.uncachedTokens(), request.waitedNanos);
        Gate gate = saturation.and(request.gate);
        return new FlowController.Grant(
                workers, worker -> gate.nanosUntilFree(worker, nowNanos) == 0, rules.name(), hasQueued);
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

    void add(QueuedRequest request) {
        queued.add(request);
        request.queue = this;
        count(request, 1);
    }

    /** The first request that has a free worker. */
    @Nullable
    QueuedRequest readyHead(long nowNanos) {
        nanosUntilReady = Gate.UNKNOWN;
        return queued.head(head -> {
            long nanos = saturation.and(head.gate).nanosUntilAnyFree(head.selector.select(nowNanos), nowNanos);
            nanosUntilReady = Math.min(nanosUntilReady, nanos);
            return nanos == 0;
        });
    }

    /** As of the last {@link #readyHead}. */
    long nanosUntilReady() {
        return nanosUntilReady;
    }

    @Nullable
    QueuedRequest anyHead() {
        return queued.head(head -> true);
    }

    /** Call before a request is removed to be dispatched. */
    void charge(QueuedRequest request) {
        queued.charge(request);
    }

    void remove(QueuedRequest request) {
        queued.remove(request);
        request.queue = null;
        count(request, -1);
    }

    void waited(long nanos) {
        lastWaitNanos = nanos;
    }

    private void count(QueuedRequest request, long sign) {
        requests += sign;
        promptTokens += sign * request.promptTokens;
        cachedTokens += sign * request.cachedTokens;
        bytes += sign * request.bytes;
        meter.holds(requests, promptTokens, cachedTokens, bytes);
    }
}
