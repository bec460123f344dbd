package io.warmpath.e2e.manual;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A page's first {@code sh} block, and the lines of the {@code text} block if that is the next in its section. */
record Example(String script, List<String> shownOutput) {
    private static final Pattern BLOCKS = Pattern.compile(
            "^```sh\n(?<script>.*?)^```$(?:(?:(?!^```|^#).)*+^```text\n(?<output>.*?)^```$)?",
            Pattern.MULTILINE | Pattern.DOTALL);

    static Optional<Example> opening(String markdown) {
        Matcher blocks = BLOCKS.matcher(markdown);
        if (!blocks.find()) {
            return Optional.empty();
        }
        String output = blocks.group("output");
        return Optional.of(new Example(
                blocks.group("script"),
                output == null ? List.of() : output.lines().toList()));
    }

    /** The shown lines that the real output lacks. Widths of columns do not count, and "…" stands for any text. */
    List<String> linesMissingFrom(String realOutput) {
        String real = withSingleSpaces(realOutput);
        return shownOutput.stream()
                .filter(line -> !patternOf(line).matcher(real).find())
                .toList();
    }

    private static Pattern patternOf(String shownLine) {
        return Pattern.compile(Stream.of(withSingleSpaces(shownLine).strip().split("…", -1))
                .map(Pattern::quote)
                .collect(joining(".*")));
    }

    private static String withSingleSpaces(String text) {
        return text.replaceAll("[ \t]+", " ");
    }
}
