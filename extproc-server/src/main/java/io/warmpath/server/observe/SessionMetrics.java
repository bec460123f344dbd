package io.warmpath.server.observe;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.Counter;
import io.prometheus.client.Gauge;
import io.prometheus.client.Histogram;
import io.warmpath.api.Rejection;
import io.warmpath.flowcontrol.QueueMeter;
import java.util.List;
import java.util.Map;

/** The metrics of the queues in which conversations wait for room. Their labels are those of {@link QueueMetrics}. */
public final class SessionMetrics implements QueueMeter.Source {
    private static final String[] LABELS = {"model", "class"};
    private static final List<Rejection.Limit> CAUSES =
            List.of(Rejection.Limit.WAIT_MS, Rejection.Limit.QUEUED_BYTES, Rejection.Limit.SHUTDOWN);

    private final Gauge waiting;
    private final Counter forced;
    private final Histogram waitSeconds;

    /** By their labels, which pools share. */
    @GuardedBy("this")
    private final Multiset<List<String>> openMeters = HashMultiset.create();

    public SessionMetrics(CollectorRegistry registry) {
        waiting = Gauge.build("warmpath_sessions_waiting", "Requests that wait for room in the caches.")
                .labelNames(LABELS)
                .register(registry);
        forced = Counter.build("warmpath_sessions_forced_total", "Requests that went on without room, by the limit.")
                .labelNames("model", "class", "reason")
                .withoutExemplars()
                .register(registry);
        waitSeconds = Histogram.build(
                        "warmpath_sessions_wait_seconds", "How long conversations waited until they had room.")
                .labelNames(LABELS)
                .buckets(0, .1, .5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300)
                .withoutExemplars()
                .register(registry);
    }

    @Override
    public synchronized QueueMeter meter(String model, String policyClass) {
        openMeters.add(List.of(model, policyClass));
        Gauge.Child held = waiting.labels(model, policyClass);
        Histogram.Child waits = waitSeconds.labels(model, policyClass);
        CAUSES.forEach(cause -> forced.labels(model, policyClass, cause.label()));
        return new QueueMeter() {
            private long reported;

            @Override
            public void holds(long requests, long promptTokens, long cachedTokens, long bytes) {
                held.inc((double) (requests - reported));
                reported = requests;
            }

            @Override
            public void dispatched(int uncachedTokens, long waitedNanos) {
                waits.observe((double) waitedNanos / 1e9);
            }

            @Override
            public void rejected(Rejection.Limit kind) {
                forced.labels(model, policyClass, kind.label()).inc();
            }

            @Override
            public void close() {
                closed(model, policyClass);
            }
        };
    }

    /** By model and class. */
    public Map<List<String>, Long> waiting() {
        return MetricsPage.valuesOf(waiting);
    }

    private synchronized void closed(String model, String policyClass) {
        if (openMeters.remove(List.of(model, policyClass), 1) == 1) {
            waiting.remove(model, policyClass);
            waitSeconds.remove(model, policyClass);
            CAUSES.forEach(cause -> forced.remove(model, policyClass, cause.label()));
        }
    }
}
