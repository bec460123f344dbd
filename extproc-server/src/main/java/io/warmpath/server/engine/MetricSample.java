package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One line of a Prometheus page. */
record MetricSample(String name, Map<String, String> labels, double value) {
    private static final Pattern SAMPLE =
            Pattern.compile("([\\w:]+)(?:\\{(.*)})?\\s+(\\d+\\.?\\d*(?:[eE][-+]?\\d+)?)(?:\\s.*)?");
    private static final Pattern LABEL = Pattern.compile("\\b(\\w++)=\"((?:[^\"\\\\]++|\\\\.)*+)\"");
    private static final Pattern COUNT = Pattern.compile("\\d{1,9}");

    /** The samples with these names whose values are numbers of 0 or more. Pages are long, so no other is parsed. */
    static List<MetricSample> in(byte[] page, Set<String> names) {
        return new String(page, UTF_8)
                .lines()
                .filter(line -> names.contains(nameOf(line)))
                .map(SAMPLE::matcher)
                .filter(Matcher::matches)
                .map(sample ->
                        new MetricSample(sample.group(1), labels(sample.group(2)), Double.parseDouble(sample.group(3))))
                .toList();
    }

    private static String nameOf(String line) {
        int end = 0;
        while (end < line.length() && line.charAt(end) != '{' && line.charAt(end) != ' ') {
            end++;
        }
        return line.substring(0, end);
    }

    private static Map<String, String> labels(@Nullable String text) {
        Map<String, String> labels = new HashMap<>();
        if (text != null) {
            LABEL.matcher(text).results().forEach(label -> labels.put(label.group(1), label.group(2)));
        }
        return labels;
    }

    /** The first of these labels that holds a number, or 0. Engines print an unset one as {@code None}. */
    int count(List<String> labelNames) {
        return labelNames.stream()
                .map(label -> labels.getOrDefault(label, ""))
                .filter(COUNT.asMatchPredicate())
                .mapToInt(Integer::parseInt)
                .findFirst()
                .orElse(0);
    }
}
