package io.warmpath.flowcontrol;

import io.warmpath.fleet.WorkerSelector;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One class's requests, in the order in which they should go. Guarded by the flow-control lock.
 *
 * <p>The tenant that has been served the fewest uncached tokens goes first. A newcomer starts level with the tenant
 * last served, so idling earns no credit. A tenant that runs out of requests keeps its debt, or sending one huge prompt
 * at a time would win every turn.
 *
 * <p>Requests are kept apart by their {@link WorkerSelector}, so that one whose workers are saturated holds up no request
 * that can go elsewhere.
 */
final class FairQueue {
    private static final int MAX_DEBTORS = 10_000;

    private static final class Tenant {
        final Map<WorkerSelector, Flow> flows = new HashMap<>(2);
        long servedTokens;
    }

    /** One tenant's requests for one selector. It is taken out of {@code peers} while its place there changes. */
    private static final class Flow {
        static final Comparator<Flow> ORDER = Comparator.<Flow>comparingLong(flow -> flow.tenant.servedTokens)
                .thenComparing(flow -> flow.head, QueuedRequest.ORDER);

        final Tenant tenant;
        final NavigableSet<Flow> peers;
        final NavigableSet<QueuedRequest> queued = new TreeSet<>(QueuedRequest.ORDER);
        QueuedRequest head;

        Flow(Tenant tenant, NavigableSet<Flow> peers, QueuedRequest head) {
            this.tenant = tenant;
            this.peers = peers;
            this.head = head;
        }

        void leadWith(QueuedRequest request) {
            peers.remove(this);
            head = request;
            peers.add(this);
        }
    }

    private final Map<WorkerSelector, NavigableSet<Flow>> bySelector = new LinkedHashMap<>();
    private final Map<Long, Tenant> tenants = new HashMap<>();
    private final Map<Long, Long> debtors = new LinkedHashMap<>();
    private long levelTokens;

    /** The tenants that wait on other replicas. They count as present, so that they do not start level each time. */
    private Set<Long> elsewhere = Set.of();

    boolean hasRequestsFor(WorkerSelector selector) {
        return bySelector.containsKey(selector);
    }

    void add(QueuedRequest request) {
        Tenant tenant = tenants.computeIfAbsent(request.tenant, this::returning);
        Flow flow = tenant.flows.computeIfAbsent(
                request.selector,
                selector -> new Flow(
                        tenant, bySelector.computeIfAbsent(selector, unused -> new TreeSet<>(Flow.ORDER)), request));
        flow.queued.add(request);
        if (QueuedRequest.ORDER.compare(request, flow.head) <= 0) {
            flow.leadWith(request);
        }
    }

    private Tenant returning(long digest) {
        Tenant tenant = new Tenant();
        tenant.servedTokens = Math.max(levelTokens, Objects.requireNonNullElse(debtors.remove(digest), 0L));
        return tenant;
    }

    /** The first of the selectors' first requests that passes the test. */
    @Nullable
    QueuedRequest head(Predicate<QueuedRequest> isReady) {
        Flow best = null;
        for (NavigableSet<Flow> flows : bySelector.values()) {
            Flow first = flows.first();
            if ((best == null || Flow.ORDER.compare(first, best) < 0) && isReady.test(first.head)) {
                best = first;
            }
        }
        return best == null ? null : best.head;
    }

    /** About how many of the others will go before a request that is in the queue, if no more arrive. */
    long ahead(QueuedRequest request, long others) {
        Tenant tenant = Objects.requireNonNull(tenants.get(request.tenant));
        NavigableSet<QueuedRequest> own = Objects.requireNonNull(tenant.flows.get(request.selector)).queued;
        long ownAhead =
                own.last() == request ? own.size() - 1 : own.headSet(request).size();
        return ownAhead + Math.min(others - (own.size() - 1), (ownAhead + 1) * (tenants.size() - 1));
    }

    /** Charges a request's tenant for it. Call before it is removed. */
    void charge(QueuedRequest request) {
        Tenant tenant = Objects.requireNonNull(tenants.get(request.tenant));
        levelTokens = Math.max(levelTokens, tenant.servedTokens);
        charge(tenant, request.cost());
    }

    private static void charge(Tenant tenant, long tokens) {
        tenant.flows.values().forEach(flow -> flow.peers.remove(flow));
        tenant.servedTokens += tokens;
        tenant.flows.values().forEach(flow -> flow.peers.add(flow));
    }

    /** Another replica has served the tenant. */
    void chargeElsewhere(long digest, long tokens) {
        charge(tenants.computeIfAbsent(digest, this::returning), tokens);
        retireIfIdle(digest);
    }

    void setWaitingElsewhere(Set<Long> digests) {
        Set<Long> before = elsewhere;
        elsewhere = digests;
        digests.forEach(digest -> tenants.computeIfAbsent(digest, this::returning));
        before.forEach(this::retireIfIdle);
    }

    boolean waitsElsewhere() {
        return !elsewhere.isEmpty();
    }

    /** How many more tokens the request's tenant has been served than the least served of those that wait elsewhere. */
    long leadOverElsewhere(QueuedRequest request) {
        long own = servedTokens(request.tenant);
        return own - elsewhere.stream().mapToLong(this::servedTokens).min().orElse(own);
    }

    private long servedTokens(long digest) {
        return Objects.requireNonNull(tenants.get(digest)).servedTokens;
    }

    /** Brings the tenants that wait elsewhere level with the one whose turn it is here. */
    void forgiveLead() {
        QueuedRequest next = elsewhere.isEmpty() ? null : head(any -> true);
        if (next != null) {
            long level = servedTokens(next.tenant);
            elsewhere.forEach(digest ->
                    charge(Objects.requireNonNull(tenants.get(digest)), Math.max(0, level - servedTokens(digest))));
        }
    }

    /** The first request of each of the tenants whose turns come first, among those that any worker could take. */
    List<QueuedRequest> heads(int most) {
        return bySelector.entrySet().stream()
                .filter(flows -> flows.getKey().takesAnyWorker())
                .flatMap(flows -> flows.getValue().stream().limit(most))
                .sorted(Flow.ORDER)
                .limit(most)
                .map(flow -> flow.head)
                .toList();
    }

    void remove(QueuedRequest request) {
        Tenant tenant = Objects.requireNonNull(tenants.get(request.tenant));
        Flow flow = Objects.requireNonNull(tenant.flows.get(request.selector));
        flow.queued.remove(request);
        if (flow.queued.isEmpty()) {
            drop(flow, request);
        } else if (flow.head == request) {
            flow.leadWith(flow.queued.first());
        }
    }

    private void drop(Flow flow, QueuedRequest last) {
        flow.peers.remove(flow);
        if (flow.peers.isEmpty()) {
            bySelector.remove(last.selector);
        }
        flow.tenant.flows.remove(last.selector);
        retireIfIdle(last.tenant);
    }

    private void retireIfIdle(long digest) {
        Tenant tenant = tenants.get(digest);
        if (tenant != null && tenant.flows.isEmpty() && !elsewhere.contains(digest)) {
            tenants.remove(digest);
            if (tenant.servedTokens > levelTokens) {
                debtors.put(digest, tenant.servedTokens);
            }
            if (debtors.size() > MAX_DEBTORS) {
                debtors.remove(debtors.keySet().iterator().next());
            }
        }
    }
}
