package io.warmpath.flowcontrol;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What waits in one class on the other replicas, by their latest reports. Guarded by the flow-control lock. */
final class PeerBacklog {
    /** A replica reports twenty times a second while anything waits. Older reports count for nothing. */
    private static final long FRESH_NANOS = Duration.ofSeconds(1).toNanos();

    /** The order of arrivals is kept to within this, which allows for a report's delay. */
    private static final double TOLERATED_SECONDS = 0.25;

    private record Heard(QueueReport.OfClass report, long atNanos) {}

    private final Map<Long, Heard> byReplica = new HashMap<>();

    /** Null if the replica had nothing to tell of this class. Returns whether anything has changed. */
    boolean heard(long replica, QueueReport.@Nullable OfClass report, long nowNanos) {
        if (report == null) {
            return byReplica.remove(replica) != null;
        }
        byReplica.put(replica, new Heard(report, nowNanos));
        return true;
    }

    /** Returns whether there were any. */
    boolean forgetStale(long nowNanos) {
        return !byReplica.isEmpty() && byReplica.values().removeIf(heard -> nowNanos - heard.atNanos() > FRESH_NANOS);
    }

    long sum(ToLongFunction<QueueReport.OfClass> amount) {
        return byReplica.isEmpty()
                ? 0
                : byReplica.values().stream()
                        .map(Heard::report)
                        .mapToLong(amount)
                        .sum();
    }

    Set<Long> waitingTenants() {
        return byReplica.values().stream()
                .flatMap(heard -> heard.report().tenants().stream())
                .filter(tenant -> tenant.head() != null)
                .map(QueueReport.OfTenant::tenant)
                .collect(Collectors.toSet());
    }

    /** Whether a request of this tenant waits elsewhere with a clearly better claim. */
    boolean outranks(long tenant, QueueReport.Claim ours, long nowNanos) {
        for (Heard heard : byReplica.values()) {
            for (QueueReport.OfTenant other : heard.report().tenants()) {
                QueueReport.Claim theirs = other.head();
                if (other.tenant() == tenant && theirs != null) {
                    double lead = theirs.seniority() + (nowNanos - heard.atNanos()) / 1e9 - ours.seniority();
                    if (theirs.strictPriority() == ours.strictPriority()
                            ? lead > TOLERATED_SECONDS
                            : theirs.strictPriority() > ours.strictPriority()) {
                        return true;
                    }
                }
            }
        }
        return false;
    }
}
