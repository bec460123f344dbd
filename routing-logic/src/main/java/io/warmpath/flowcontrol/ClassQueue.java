package io.warmpath.flowcontrol;

import io.warmpath.api.Rejection;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSelector;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.settings.PolicyClass;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One class of one model: its requests, what they amount to, and its limits. Guarded by the flow-control lock. */
final class ClassQueue {
    /** Clients' libraries ignore a longer {@code Retry-After}. */
    private static final int LONGEST_RETRY_SECONDS = 60;

    private static final double DISPATCHES_IN_MEAN = 32;

    /** Of the tenants that wait, those whose turns come later need not be known elsewhere yet. */
    private static final int REPORTED_TENANTS = 16;

    final ModelQueues model;
    final PolicyClass rules;
    final QueueMeter meter;
    final PredictionError predictionError = new PredictionError();

    private final SaturationDetector saturation;
    private final FairQueue queued = new FairQueue();
    private final PeerBacklog peers = new PeerBacklog();

    /** By tenant, the uncached tokens that other replicas have not been told of. */
    private final Map<Long, Long> unreported = new HashMap<>();

    private long requests;
    private long promptTokens;
    private long cachedTokens;
    private long bytes;
    private long lastWaitNanos;
    private long movedAtNanos;
    private double nanosPerDispatch;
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
        forgetStalePeers(nowNanos);
        return !queued.hasRequestsFor(request.selector)
                && !queued.waitsElsewhere()
                && nanosUntilFree(request, workers, nowNanos) == 0;
    }

    private long nanosUntilFree(QueuedRequest request, List<Worker> workers, long nowNanos) {
        Gate gate = saturation.and(request.gate);
        List<Worker> prefillers = request.selector.awaitedPrefillers(nowNanos);
        return Math.max(
                gate.nanosUntilAnyFree(workers, nowNanos),
                prefillers.isEmpty() ? 0 : gate.nanosUntilAnyFree(prefillers, nowNanos));
    }

    /** Has the request pick its worker, which can still end in a rejection if it has a goal. */
    void dispatch(QueuedRequest request, WorkerSnapshot workers, boolean hasQueued, long nowNanos) {
        Gate gate = saturation.and(request.gate);
        FirstTokenGoal goal = request.goal;
        request.dispatch.accept(new FlowController.Grant(
                workers, worker -> gate.nanosUntilFree(worker, nowNanos) == 0, rules.name(), hasQueued, goal));
        if (goal != null && goal.isMissed()) {
            request.rejection = rejection(goal);
            return;
        }
        meter.dispatched(request.uncachedTokens(), request.waitedNanos);
        if (hasQueued) {
            nanosPerDispatch += (nowNanos - movedAtNanos - nanosPerDispatch) / DISPATCHES_IN_MEAN;
            movedAtNanos = nowNanos;
        }
    }

    /** How long a request that has just joined will wait, if the queue moves as it has lately. */
    long expectedWaitNanos(QueuedRequest request) {
        return (long) (queued.ahead(request, requests - 1) * nanosPerDispatch);
    }

    Rejection rejection(FirstTokenGoal missed) {
        return rejection(Rejection.Limit.FIRST_TOKEN_MS, missed.predicted().toMillis(), missed.goal.toMillis());
    }

    /** The limit that the queue has reached already. The request that crosses one is still taken. */
    @Nullable
    Rejection reachedLimit(int servers) {
        PolicyClass.Limits limits = rules.limits();
        long most = times(limits.requests(), servers);
        long current = requests + peers.sum(QueueReport.OfClass::requests);
        if (current >= most) {
            return rejection(Rejection.Limit.REQUESTS, current, most);
        }
        most = times(limits.rawTokens(), servers);
        current = promptTokens + peers.sum(QueueReport.OfClass::promptTokens);
        if (current >= most) {
            return rejection(Rejection.Limit.RAW_ISL_TOKENS, current, most);
        }
        most = times(limits.cachedTokens(), servers);
        current = cachedTokens + peers.sum(QueueReport.OfClass::cachedTokens);
        return current >= most ? rejection(Rejection.Limit.CACHED_TOKENS, current, most) : null;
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
        if (requests == 0) {
            movedAtNanos = request.joinedNanos;
        }
        queued.add(request);
        request.queue = this;
        count(request, 1);
    }

    /** The first request that has a free worker. */
    @Nullable
    QueuedRequest readyHead(long nowNanos) {
        forgetStalePeers(nowNanos);
        nanosUntilReady = Gate.UNKNOWN;
        return queued.head(head -> {
            long nanos = nanosUntilFree(head, head.selector.select(nowNanos), nowNanos);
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
    void charge(QueuedRequest request, boolean isShared) {
        queued.charge(request);
        if (isShared) {
            unreported.merge(request.tenant, (long) request.cost(), Long::sum);
        }
    }

    /** Null if there is nothing to tell. */
    QueueReport.@Nullable OfClass report(long nowNanos) {
        if (isEmpty() && unreported.isEmpty()) {
            return null;
        }
        Map<Long, QueueReport.OfTenant> tenants = new LinkedHashMap<>();
        for (QueuedRequest head : queued.heads(REPORTED_TENANTS)) {
            tenants.putIfAbsent(
                    head.tenant,
                    new QueueReport.OfTenant(
                            head.tenant,
                            unreported.getOrDefault(head.tenant, 0L),
                            head.claim(rules.order(), nowNanos)));
        }
        unreported.forEach(
                (tenant, tokens) -> tenants.putIfAbsent(tenant, new QueueReport.OfTenant(tenant, tokens, null)));
        long served = unreported.values().stream().mapToLong(Long::longValue).sum();
        unreported.clear();
        return new QueueReport.OfClass(
                rules.name(), requests, promptTokens, cachedTokens, served, List.copyOf(tenants.values()));
    }

    void heard(long replica, QueueReport.@Nullable OfClass report, long nowNanos) {
        if (report != null) {
            report.tenants().forEach(tenant -> queued.chargeElsewhere(tenant.tenant(), tenant.servedTokens()));
        }
        if (peers.heard(replica, report, nowNanos)) {
            queued.setWaitingElsewhere(peers.waitingTenants());
        }
    }

    private void forgetStalePeers(long nowNanos) {
        if (peers.forgetStale(nowNanos)) {
            queued.setWaitingElsewhere(peers.waitingTenants());
        }
    }

    boolean waitsElsewhere() {
        return queued.waitsElsewhere();
    }

    boolean couldGoElsewhere(List<Worker> workers, long nowNanos) {
        return waitsElsewhere() && saturation.nanosUntilAnyFree(workers, nowNanos) == 0;
    }

    /** Whether another tenant, or an earlier request of its own tenant, should go first on another replica. */
    boolean isOutrankedElsewhere(QueuedRequest head, double toleratedTokens, long nowNanos) {
        return queued.leadOverElsewhere(head) > toleratedTokens
                || peers.outranks(head.tenant, head.claim(rules.order(), nowNanos), nowNanos);
    }

    void forgiveTenants() {
        queued.forgiveLead();
    }

    /** Its head is ready, but waits for another replica's next report. */
    void yielded() {
        nanosUntilReady = Gate.UNKNOWN;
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
