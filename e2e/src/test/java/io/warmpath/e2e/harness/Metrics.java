package io.warmpath.e2e.harness;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One reading of a Prometheus page. */
public record Metrics(String page) {
    /** The series of that name that have all these labels, given as name, value, name, value. */
    public List<Double> values(String name, String... labels) {
        return page.lines()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line -> IntStream.range(0, labels.length / 2)
                        .allMatch(i -> line.contains(labels[2 * i] + "=\"" + labels[2 * i + 1] + "\"")))
                .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)))
                .toList();
    }

    public long sum(String name, String... labels) {
        return Math.round(
                values(name, labels).stream().mapToDouble(Double::doubleValue).sum());
    }

    public long load() {
        return sum("warmpath_worker_active_requests");
    }

    public long bytesHeld() {
        return sum("warmpath_request_bytes_held");
    }

    public long requests(String reason) {
        return sum("warmpath_requests_total", "reason", reason);
    }

    public boolean isHealthy(String worker) {
        return sum("warmpath_worker_healthy", "worker", worker) == 1;
    }

    public String mode(String worker) {
        return Stream.of("events", "tokens", "text")
                .filter(mode -> sum("warmpath_worker_mode", "worker", worker, "mode", mode) == 1)
                .collect(Collectors.joining(" and "));
    }
}
