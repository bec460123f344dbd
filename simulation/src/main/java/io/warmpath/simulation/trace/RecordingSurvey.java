package io.warmpath.simulation.trace;

import static java.util.stream.Collectors.joining;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.simulation.trace.RecordingFiles.Served;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A first pass over a recording, which keeps only the times of its requests, so that a part of it can be chosen. */
final class RecordingSurvey implements RecordingFiles.Visitor {
    /** Requests that arrived from one time to another, both included. */
    record Stretch(double fromMillis, double toMillis) {}

    /** What the recording holds of one model in one pool. */
    static final class Traffic {
        private final DoubleStream.Builder arrivals = DoubleStream.builder();
        long requests;
        long promptTokens;
        long unserved;
        int mostWorkers;

        /** The shortest that holds this many requests. Call once. */
        Stretch busiest(long wanted) {
            double[] times = arrivals.build().sorted().toArray();
            int last = (int) Math.min(wanted, times.length) - 1;
            int first = IntStream.range(0, times.length - last)
                    .boxed()
                    .min(Comparator.comparingDouble(i -> times[i + last] - times[i]))
                    .orElseThrow();
            return new Stretch(times[first], times[first + last]);
        }
    }

    final Map<Served, Traffic> byModel = new LinkedHashMap<>();
    final Set<String> keys = new HashSet<>();
    final SortedSet<Double> conversationShares = new TreeSet<>();
    final List<Path> cutOff = new ArrayList<>();

    /** The share of the conversations under which the latest request was recorded. */
    double latestShare = 1;

    private double currentShare = 1;
    private double latestMillis;

    private Traffic of(Served served) {
        return byModel.computeIfAbsent(served, unused -> new Traffic());
    }

    @Override
    public void header(String key, double conversationShare) {
        keys.add(key);
        conversationShares.add(conversationShare);
        currentShare = conversationShare;
    }

    @Override
    public void fleet(Served served, Fields row) {
        of(served).mostWorkers =
                Math.max(of(served).mostWorkers, row.objects("workers").size());
    }

    @Override
    public void request(Served served, Fields row) {
        Traffic traffic = of(served);
        double millis = row.time("time_ms");
        if (millis >= latestMillis) {
            latestMillis = millis;
            latestShare = currentShare;
        }
        traffic.arrivals.add(millis);
        traffic.requests++;
        traffic.promptTokens += row.tokens("prompt_tokens", 1);
    }

    @Override
    public void unserved(Served served) {
        of(served).unserved++;
    }

    @Override
    public void cutOff(Path file) {
        cutOff.add(file);
    }

    /** The one with that name, or else the one with most prompt tokens. */
    Served choose(@Nullable String name) {
        List<Served> served =
                byModel.keySet().stream().filter(each -> of(each).requests > 0).toList();
        return served.stream()
                .filter(each ->
                        name == null || name.equals(each.model()) || name.equals(each.pool() + "/" + each.model()))
                .max(Comparator.comparingLong(each -> of(each).promptTokens))
                .orElseThrow(() -> new InvalidSettingException(
                        served.isEmpty()
                                ? "the recording holds no request that a worker served"
                                : "--model: the recording has "
                                        + served.stream().map(Served::toString).collect(joining(", ")) + ", not '"
                                        + name + "'"));
    }
}
