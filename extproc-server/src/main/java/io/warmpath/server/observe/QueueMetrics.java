package io.warmpath.server.observe;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.Counter;
import io.prometheus.client.Gauge;
import io.prometheus.client.Histogram;
import io.prometheus.client.SimpleCollector;
import io.warmpath.api.Rejection;
import io.warmpath.flowcontrol.QueueMeter;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The metrics of policy classes. Their labels come from workers and the policy file, never from a client. */
public final class QueueMetrics implements QueueMeter.Source {
    private static final String[] LABELS = {"model", "class"};

    private final CollectorRegistry registry;
    private final Gauge requests;
    private final Gauge promptTokens;
    private final Gauge cachedTokens;
    private final Gauge bytes;
    private final Counter admittedTokens;
    private final Counter cancelled;
    private final Counter misnamed;
    private final Counter rejected;
    private final Histogram waitSeconds;
    private final Histogram predictedSeconds;
    private final Histogram observedSeconds;
    private final Histogram predictionRatio;
    private final Counter goals;

    /** By their labels. Pools share a series, and so do a class's queues before and after a reload. */
    @GuardedBy("this")
    private final Multiset<List<String>> openMeters = HashMultiset.create();

    public QueueMetrics(CollectorRegistry registry) {
        this.registry = registry;
        requests = gauge("requests", "Requests that wait.");
        promptTokens = gauge("prompt_tokens", "Their prompt tokens.");
        cachedTokens = gauge("cached_tokens", "Those that were cached when they arrived.");
        bytes = gauge("bytes", "The memory that they are charged.");
        admittedTokens = counter("admitted_tokens_total", "Uncached tokens let through.", LABELS);
        cancelled = counter("cancelled_total", "Requests whose client left while they waited.", LABELS);
        misnamed = counter("misnamed_total", "Requests that named an unknown class, and got this one.", LABELS);
        rejected = counter("rejected_total", "Requests turned away, by the limit.", "model", "class", "reason");
        waitSeconds = Histogram.build("warmpath_queue_wait_seconds", "How long admitted requests waited.")
                .labelNames(LABELS)
                .buckets(0, .01, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300)
                .withoutExemplars()
                .register(registry);
        double[] seconds = {.025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60};
        predictedSeconds =
                firstToken("predicted_seconds", "The predicted first tokens of watched requests with a goal.", seconds);
        observedSeconds = firstToken("observed_seconds", "The same requests' first tokens, as they came.", seconds);
        predictionRatio = firstToken(
                "observed_to_predicted",
                "Each one's observed time over its predicted time.",
                .25,
                .5,
                .8,
                1,
                1.25,
                2,
                4);
        goals = Counter.build("warmpath_first_token_goals_total", "The same requests, by whether they met their goal.")
                .labelNames("model", "class", "result")
                .withoutExemplars()
                .register(registry);
    }

    private Histogram firstToken(String name, String help, double... buckets) {
        return Histogram.build("warmpath_first_token_" + name, help)
                .labelNames(LABELS)
                .buckets(buckets)
                .withoutExemplars()
                .register(registry);
    }

    private Gauge gauge(String name, String help) {
        return Gauge.build("warmpath_queue_" + name, help).labelNames(LABELS).register(registry);
    }

    private Counter counter(String name, String help, String... labels) {
        return Counter.build("warmpath_queue_" + name, help)
                .labelNames(labels)
                .withoutExemplars()
                .register(registry);
    }

    @Override
    public synchronized QueueMeter meter(String model, String policyClass) {
        openMeters.add(List.of(model, policyClass));
        return new OfClass(model, policyClass);
    }

    /** By model and class. */
    public Map<List<String>, Long> waiting() {
        return MetricsPage.valuesOf(requests);
    }

    private synchronized void closed(String model, String policyClass) {
        if (openMeters.remove(List.of(model, policyClass), 1) == 1) {
            Stream.<SimpleCollector<?>>of(
                            requests,
                            promptTokens,
                            cachedTokens,
                            bytes,
                            admittedTokens,
                            cancelled,
                            misnamed,
                            waitSeconds,
                            predictedSeconds,
                            observedSeconds,
                            predictionRatio)
                    .forEach(metric -> metric.remove(model, policyClass));
            goals.remove(model, policyClass, "met");
            goals.remove(model, policyClass, "missed");
            for (Rejection.Limit kind : Rejection.Limit.values()) {
                rejected.remove(model, policyClass, kind.label());
            }
        }
    }

    /** Creates every series at once, so that a first rejection shows as a rise from 0. */
    private final class OfClass implements QueueMeter {
        private final String model;
        private final String name;
        private final List<Gauge.Child> held;
        private long[] reported = new long[4];
        private final Counter.Child admitted;
        private final Counter.Child left;
        private final Counter.Child unknownNames;
        private final Histogram.Child waits;
        private final Map<Rejection.Limit, Counter.Child> rejections = new EnumMap<>(Rejection.Limit.class);

        OfClass(String model, String name) {
            this.model = model;
            this.name = name;
            held = Stream.of(requests, promptTokens, cachedTokens, bytes)
                    .map(gauge -> gauge.labels(model, name))
                    .toList();
            admitted = admittedTokens.labels(model, name);
            left = cancelled.labels(model, name);
            unknownNames = misnamed.labels(model, name);
            waits = waitSeconds.labels(model, name);
            for (Rejection.Limit kind : Rejection.Limit.values()) {
                rejections.put(kind, rejected.labels(model, name, kind.label()));
            }
        }

        @Override
        public void holds(long waiting, long prompt, long cached, long charged) {
            // By differences, since pools share a series.
            long[] now = {waiting, prompt, cached, charged};
            for (int i = 0; i < now.length; i++) {
                held.get(i).inc((double) (now[i] - reported[i]));
            }
            reported = now;
        }

        @Override
        public void dispatched(int uncachedTokens, long waitedNanos) {
            admitted.inc(uncachedTokens);
            waits.observe((double) waitedNanos / 1e9);
        }

        @Override
        public void rejected(Rejection.Limit kind) {
            Objects.requireNonNull(rejections.get(kind)).inc();
        }

        @Override
        public void firstToken(long predictedNanos, long observedNanos, long goalNanos) {
            synchronized (QueueMetrics.this) {
                // Only classes with goals get these series. A response can outlive its class.
                if (openMeters.contains(List.of(model, name))) {
                    predictedSeconds.labels(model, name).observe(predictedNanos / 1e9);
                    observedSeconds.labels(model, name).observe(observedNanos / 1e9);
                    predictionRatio.labels(model, name).observe((double) observedNanos / Math.max(1, predictedNanos));
                    goals.labels(model, name, "met").inc(observedNanos <= goalNanos ? 1 : 0);
                    goals.labels(model, name, "missed").inc(observedNanos <= goalNanos ? 0 : 1);
                }
            }
        }

        @Override
        public void cancelled() {
            left.inc();
        }

        @Override
        public void misnamed() {
            unknownNames.inc();
        }

        @Override
        public void close() {
            closed(model, name);
        }
    }
}
