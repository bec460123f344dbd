package io.warmpath.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.warmpath.api.Reason;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One reading of a Prometheus page. */
public record Metrics(String page) {
    private static final String MANUAL =
            contentOf(Path.of(System.getProperty("warmpath.root"), "docs/reference/metrics.md")
                    .toFile());

    /** The series of that name that have all these labels, given as name, value, name, value. */
    public List<Double> values(String name, String... labels) {
        return page.lines()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line -> IntStream.range(0, labels.length / 2)
                        .allMatch(i -> line.contains(labels[2 * i] + "=\"" + labels[2 * i + 1] + "\"")))
                .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)))
                .toList();
    }

    /** Fails if there is no such series, so that a wrong name cannot pass for a zero. */
    public long sum(String name, String... labels) {
        assertThat(values(name, labels))
                .as("the series %s %s", name, List.of(labels))
                .isNotEmpty();
        return Math.round(
                values(name, labels).stream().mapToDouble(Double::doubleValue).sum());
    }

    /** For series that appear with their first event or worker. The metric itself must be on the page or in the manual. */
    public long sumOrZero(String name, String... labels) {
        assertThat(page.contains("# TYPE " + name + " ")
                        || MANUAL.contains("`" + name.replaceFirst("^warmpath_", "") + "`"))
                .as("the metric " + name)
                .isTrue();
        return values(name, labels).isEmpty() ? 0 : sum(name, labels);
    }

    public long load() {
        return sumOrZero("warmpath_worker_active_requests");
    }

    public long bytesHeld() {
        return sum("warmpath_request_bytes_held");
    }

    public long requests(String reason) {
        return sumOrZero(
                "warmpath_requests_total",
                "reason",
                Reason.valueOf(reason.toUpperCase(Locale.ROOT)).label());
    }

    public boolean isHealthy(String worker) {
        return sumOrZero("warmpath_worker_healthy", "worker", worker) == 1;
    }

    public String mode(String worker) {
        return Stream.of("events", "tokens", "text")
                .filter(mode -> sumOrZero("warmpath_worker_mode", "worker", worker, "mode", mode) == 1)
                .collect(Collectors.joining(" and "));
    }
}
