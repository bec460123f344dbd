package io.warmpath.admission;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One class's waiters, in the order in which they should go. Guarded by the admission lock.
 *
 * <p>The tenant that has been served the fewest uncached tokens goes first. A newcomer starts level with the tenant
 * last served, so idling earns no credit. A tenant that runs out of waiters keeps its debt, or sending one huge prompt
 * at a time would win every turn.
 *
 * <p>Requests that can go to different workers stand in different lanes, so that a blocked one holds up no other.
 */
final class FairQueue {
    private static final int MAX_DEBTORS = 10_000;

    private static final class Tenant {
        final Map<Applicant.Lane, Flow> flows = new HashMap<>(2);
        long servedTokens;
    }

    /** One tenant's waiters in one lane. It is out of its lane's set while its place there changes. */
    private static final class Flow {
        static final Comparator<Flow> ORDER = Comparator.<Flow>comparingLong(flow -> flow.tenant.servedTokens)
                .thenComparing(flow -> flow.head, Waiter.ORDER);

        final Tenant tenant;
        final NavigableSet<Flow> lane;
        final NavigableSet<Waiter> waiters = new TreeSet<>(Waiter.ORDER);
        Waiter head;

        Flow(Tenant tenant, NavigableSet<Flow> lane, Waiter head) {
            this.tenant = tenant;
            this.lane = lane;
            this.head = head;
        }

        void leadWith(Waiter waiter) {
            lane.remove(this);
            head = waiter;
            lane.add(this);
        }
    }

    private final Map<Applicant.Lane, NavigableSet<Flow>> lanes = new LinkedHashMap<>();
    private final Map<Long, Tenant> tenants = new HashMap<>();
    private final Map<Long, Long> debtors = new LinkedHashMap<>();
    private long levelTokens;

    boolean hasWaitersIn(Applicant.Lane lane) {
        return lanes.containsKey(lane);
    }

    void add(Waiter waiter) {
        Tenant tenant = tenants.computeIfAbsent(waiter.tenant, this::returning);
        Flow flow = tenant.flows.computeIfAbsent(
                waiter.request.lane(),
                lane -> new Flow(tenant, lanes.computeIfAbsent(lane, unused -> new TreeSet<>(Flow.ORDER)), waiter));
        flow.waiters.add(waiter);
        if (Waiter.ORDER.compare(waiter, flow.head) <= 0) {
            flow.leadWith(waiter);
        }
    }

    private Tenant returning(long digest) {
        Tenant tenant = new Tenant();
        tenant.servedTokens = Math.max(levelTokens, Objects.requireNonNullElse(debtors.remove(digest), 0L));
        return tenant;
    }

    /** The first waiter among the lanes that pass the test. */
    @Nullable
    Waiter head(Predicate<Applicant.Lane> isOpen) {
        Flow best = null;
        for (Map.Entry<Applicant.Lane, NavigableSet<Flow>> lane : lanes.entrySet()) {
            Flow first = lane.getValue().first();
            if ((best == null || Flow.ORDER.compare(first, best) < 0) && isOpen.test(lane.getKey())) {
                best = first;
            }
        }
        return best == null ? null : best.head;
    }

    /** Charges a waiter's tenant for it. Call before it is removed. */
    void charge(Waiter waiter) {
        Tenant tenant = Objects.requireNonNull(tenants.get(waiter.tenant));
        levelTokens = Math.max(levelTokens, tenant.servedTokens);
        tenant.flows.values().forEach(flow -> flow.lane.remove(flow));
        tenant.servedTokens += waiter.request.cost();
        tenant.flows.values().forEach(flow -> flow.lane.add(flow));
    }

    /** Returns whether it was here. */
    boolean remove(Waiter waiter) {
        Tenant tenant = tenants.get(waiter.tenant);
        Flow flow = tenant == null ? null : tenant.flows.get(waiter.request.lane());
        if (flow == null || !flow.waiters.remove(waiter)) {
            return false;
        }
        if (flow.waiters.isEmpty()) {
            drop(flow, waiter);
        } else if (flow.head == waiter) {
            flow.leadWith(flow.waiters.first());
        }
        return true;
    }

    private void drop(Flow flow, Waiter last) {
        flow.lane.remove(flow);
        if (flow.lane.isEmpty()) {
            lanes.remove(last.request.lane());
        }
        flow.tenant.flows.remove(last.request.lane());
        if (flow.tenant.flows.isEmpty()) {
            tenants.remove(last.tenant);
            if (flow.tenant.servedTokens > levelTokens) {
                debtors.put(last.tenant, flow.tenant.servedTokens);
            }
            if (debtors.size() > MAX_DEBTORS) {
                debtors.remove(debtors.keySet().iterator().next());
            }
        }
    }
}
