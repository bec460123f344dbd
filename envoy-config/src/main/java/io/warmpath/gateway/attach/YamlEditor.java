package io.warmpath.gateway.attach;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.warmpath.gateway.attach.YamlNode.Entry;
import io.warmpath.gateway.attach.YamlNode.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Adds and removes entries in a document's text, and leaves every other character. Removing an added entry restores the
 * text exactly. Additions are given as block YAML, and are written as JSON where the document has brackets.
 */
final class YamlEditor {
    private static final YAMLMapper YAML = new YAMLMapper();
    private static final Pattern DASH = Pattern.compile(" *-(\\s|$)");
    private static final DefaultPrettyPrinter PRETTY = new DefaultPrettyPrinter(
                    Separators.createDefaultInstance().withObjectFieldValueSpacing(Separators.Spacing.AFTER))
            .withObjectIndenter(new DefaultIndenter("  ", "\n"))
            .withArrayIndenter(new DefaultIndenter("  ", "\n"));

    private record Position(YamlNode container, int index) {}

    private record Splice(int from, int to, YamlNode container, String text) {}

    private final YamlDocument document;
    private final String text;
    private final String newline;
    private final Map<Position, String> additions = new LinkedHashMap<>();
    private final Map<YamlNode, Set<Entry>> removals = new LinkedHashMap<>();

    YamlEditor(YamlDocument document) {
        this.document = document;
        this.text = document.text;
        this.newline = text.contains("\r\n") ? "\r\n" : "\n";
    }

    void insert(YamlNode container, int index, String entries) {
        Kind needed = entries.startsWith("- ") ? Kind.LIST : Kind.MAP;
        if (container.kind != needed) {
            throw document.refusal(
                    container,
                    "expected a " + (needed == Kind.LIST ? "list" : "mapping")
                            + " here. If the key has no value, delete it.");
        }
        additions.merge(new Position(container, index), entries, String::concat);
    }

    void append(YamlNode container, String entries) {
        insert(container, container.entries.size(), entries);
    }

    /** Appends to the map or list under a key, which it adds if need be. */
    void extend(YamlNode map, String key, String entries) {
        if (map.at(key).exists()) {
            append(map.at(key), entries);
        } else {
            append(map, key + ":\n" + entries.indent(entries.startsWith("- ") ? 0 : 2));
        }
    }

    void remove(YamlNode container, Predicate<Entry> unwanted) {
        container.entries.stream()
                .filter(unwanted)
                .forEach(entry -> removals.computeIfAbsent(container, none -> new HashSet<>())
                        .add(entry));
    }

    /** The inverse of {@link #extend}: the key goes with its last entry, unless it was there before. */
    void removeUnder(YamlNode map, String key, Predicate<Entry> unwanted) {
        YamlNode container = map.at(key);
        // We write a space after our own brackets, and none when we fill a pair that was empty.
        if (!container.entries.isEmpty()
                && container.entries.stream().allMatch(unwanted)
                && !(container.flow && container.entries.get(0).start() == container.opened)) {
            remove(map, entry -> YamlNode.isField(entry.key(), key));
        } else {
            remove(container, unwanted);
        }
    }

    String result() {
        List<Splice> splices = new ArrayList<>();
        additions.forEach(
                (at, entries) -> splices.add(at.container().flow ? intoFlow(at, entries) : intoBlock(at, entries)));
        removals.forEach((container, unwanted) -> splices.addAll(outOf(container, unwanted)));
        // Where several containers end on one line, the innermost is continued first.
        splices.sort(Comparator.comparingInt(Splice::from).thenComparingInt(splice -> -splice.container().start));
        StringBuilder result = new StringBuilder();
        int copied = 0;
        for (Splice splice : splices) {
            result.append(text, copied, Math.max(copied, splice.from())).append(splice.text());
            copied = Math.max(copied, splice.to());
        }
        return result.append(text, copied, text.length()).toString();
    }

    /** It follows the entry before, so that a comment above the next one stays with that. */
    private Splice intoBlock(Position at, String entries) {
        YamlNode container = at.container();
        int first = startInBlock(container, container.entries.get(0));
        int after;
        if (at.index() > 0) {
            after = lineEnd(container.entries.get(at.index() - 1).end());
        } else {
            after = lineEnd(lineStart(first));
            while (text.substring(lineStart(after), after).strip().matches("(#.*)?")) {
                after = lineEnd(lineStart(after));
            }
        }
        String lines = entries.indent(first - lineStart(first))
                .lines()
                .map(line -> newline + line)
                .collect(joining());
        return new Splice(after, after, container, lines);
    }

    private Splice intoFlow(Position at, String entries) {
        YamlNode container = at.container();
        int count = container.entries.size();
        Entry neighbour = count == 0 ? null : container.entries.get(Math.min(at.index(), count - 1));
        String indentation = neighbour == null ? "-" : text.substring(lineStart(neighbour.start()), neighbour.start());
        String lineBreak = indentation.isBlank() ? newline + indentation : " ";
        String json = jsonLines(entries)
                .map(line -> indentation.isBlank() ? line : line.strip())
                .collect(joining(lineBreak));
        if (neighbour == null) {
            return new Splice(container.opened, container.opened, container, json);
        }
        return at.index() < count
                ? new Splice(neighbour.start(), neighbour.start(), container, json + "," + lineBreak)
                : new Splice(neighbour.end(), neighbour.end(), container, "," + lineBreak + json);
    }

    /** Without the brackets around them. */
    private static Stream<String> jsonLines(String entries) {
        try {
            List<String> lines = new ObjectMapper()
                    .writer(PRETTY)
                    .writeValueAsString(YAML.readTree(entries))
                    .lines()
                    .toList();
            return lines.subList(1, lines.size() - 1).stream().map(line -> line.substring(2));
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private List<Splice> outOf(YamlNode container, Set<Entry> unwanted) {
        List<Entry> entries = container.entries;
        int lastKept = IntStream.range(0, entries.size())
                .filter(i -> !unwanted.contains(entries.get(i)))
                .max()
                .orElse(-1);
        List<Splice> splices = new ArrayList<>();
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            if (!unwanted.contains(entry)) {
                continue;
            }
            int start = container.flow ? entry.start() : startInBlock(container, entry);
            if (!container.flow && text.substring(lineStart(start), start).isBlank()) {
                splices.add(new Splice(lineEnd(lineStart(start)), lineEnd(entry.end()), container, ""));
            } else if (i < lastKept) {
                splices.add(new Splice(start, entries.get(i + 1).start(), container, ""));
            } else {
                splices.add(new Splice(i == 0 ? start : entries.get(i - 1).end(), entry.end(), container, ""));
            }
        }
        return splices;
    }

    /** A list's item starts at its dash, which may be on an earlier line than its value. */
    private int startInBlock(YamlNode container, Entry entry) {
        if (container.kind == Kind.MAP) {
            return entry.start();
        }
        int line = lineStart(entry.start());
        while (line > 0 && !DASH.matcher(text).region(line, text.length()).lookingAt()) {
            line = lineStart(line - 1);
        }
        return text.indexOf('-', line);
    }

    private int lineStart(int offset) {
        int start = text.lastIndexOf('\n', offset - 1) + 1;
        return start == 0 && text.startsWith("\uFEFF") ? 1 : start;
    }

    /** The line break of the line that holds the character before this offset. */
    private int lineEnd(int offset) {
        int lineFeed = text.indexOf('\n', offset - 1);
        if (lineFeed < 0) {
            return text.length();
        }
        return lineFeed > 0 && text.charAt(lineFeed - 1) == '\r' ? lineFeed - 1 : lineFeed;
    }
}
