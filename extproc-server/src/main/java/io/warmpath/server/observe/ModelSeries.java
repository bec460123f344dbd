package io.warmpath.server.observe;

import com.google.common.collect.Sets;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.prometheus.client.Collector;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.Counter;
import io.prometheus.client.Histogram;
import io.prometheus.client.SimpleCollector;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Makes the series that requests count in, and drops those of models that have gone. Thread-safe. */
final class ModelSeries {
    private final CollectorRegistry registry;
    /** Those whose first label is the model, with their number of labels. */
    private final Map<SimpleCollector<?>, Integer> byModel = new ConcurrentHashMap<>();

    @GuardedBy("this")
    private Set<String> servedAtLastSweep = Set.of();

    ModelSeries(CollectorRegistry registry) {
        this.registry = registry;
    }

    Counter counter(String name, String help, String... labels) {
        return kept(
                Counter.build("warmpath_" + name, help)
                        .labelNames(labels)
                        .withoutExemplars()
                        .register(registry),
                labels);
    }

    Histogram histogram(String name, String help, double[] buckets, String... labels) {
        return kept(
                Histogram.build("warmpath_" + name, help)
                        .labelNames(labels)
                        .buckets(buckets)
                        .withoutExemplars()
                        .register(registry),
                labels);
    }

    private <T extends SimpleCollector<?>> T kept(T metric, String[] labels) {
        if (labels.length > 0 && labels[0].equals("model")) {
            byModel.put(metric, labels.length);
        }
        return metric;
    }

    /** Drops the series of models that are served neither now nor at the last call, as adapters come and go. */
    synchronized void sweep(Set<String> served) {
        Set<String> kept = Sets.union(served, servedAtLastSweep);
        byModel.forEach((metric, labels) -> {
            for (Collector.MetricFamilySamples.Sample sample : metric.collect().get(0).samples) {
                String model = sample.labelValues.get(0);
                if (!model.isEmpty() && !kept.contains(model)) {
                    metric.remove(sample.labelValues.subList(0, labels).toArray(String[]::new));
                }
            }
        });
        servedAtLastSweep = served;
    }
}
