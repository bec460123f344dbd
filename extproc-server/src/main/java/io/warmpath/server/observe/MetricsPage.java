package io.warmpath.server.observe;

import com.google.common.collect.ObjectArrays;
import io.prometheus.client.Collector;
import io.prometheus.client.Collector.MetricFamilySamples;
import io.prometheus.client.Gauge;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Samples, gathered by family. Labels come as alternating names and values. */
final class MetricsPage {
    private final Map<String, MetricFamilySamples> families;
    private final String[] commonLabels;

    MetricsPage() {
        this(new LinkedHashMap<>());
    }

    private MetricsPage(Map<String, MetricFamilySamples> families, String... commonLabels) {
        this.families = families;
        this.commonLabels = commonLabels;
    }

    /** The same page, on which every sample starts with these labels. */
    MetricsPage with(String... labels) {
        return new MetricsPage(families, ObjectArrays.concat(commonLabels, labels, String.class));
    }

    void gauge(String name, String help, Number value, String... labels) {
        add(Collector.Type.GAUGE, "warmpath_" + name, "", help, value, labels);
    }

    void flag(String name, String help, boolean value, String... labels) {
        gauge(name, help, value ? 1 : 0, labels);
    }

    void counter(String name, String help, Number value, String... labels) {
        add(Collector.Type.COUNTER, "warmpath_" + name, "", help, value, labels);
    }

    /** A summary without quantiles, from which Prometheus gets a mean. */
    void mean(String name, String help, WorkerStats.Times times) {
        add(Collector.Type.SUMMARY, "warmpath_" + name, "_count", help, times.count());
        add(Collector.Type.SUMMARY, "warmpath_" + name, "_sum", help, times.sum());
    }

    static Map<List<String>, Long> valuesOf(Gauge gauge) {
        return gauge.collect().get(0).samples.stream()
                .collect(Collectors.toMap(sample -> sample.labelValues, sample -> (long) sample.value));
    }

    private void add(Collector.Type type, String name, String suffix, String help, Number value, String... own) {
        String[] labels = ObjectArrays.concat(commonLabels, own, String.class);
        List<String> names = new ArrayList<>();
        List<String> values = new ArrayList<>();
        for (int i = 0; i < labels.length; i += 2) {
            names.add(labels[i]);
            values.add(labels[i + 1]);
        }
        families.computeIfAbsent(name, unused -> new MetricFamilySamples(name, type, help, new ArrayList<>()))
                .samples
                .add(new MetricFamilySamples.Sample(name + suffix, names, values, value.doubleValue()));
    }

    List<MetricFamilySamples> families() {
        return List.copyOf(families.values());
    }
}
