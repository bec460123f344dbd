package io.warmpath.gateway.attach;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.TextNode;
import java.util.List;
import java.util.stream.Stream;

/** A value in a YAML or JSON text, with its place there. An alias is the very node that it refers to. */
final class YamlNode {
    enum Kind {
        MISSING,
        SCALAR,
        MAP,
        LIST
    }

    /**
     * A map's entry or a list's item.
     *
     * @param key empty in a list
     * @param end of its last scalar, alias or bracket, so before any comment
     */
    record Entry(String key, YamlNode value, int start, int end) {}

    static final YamlNode MISSING = new YamlNode(Kind.MISSING, "", false, List.of(), 0, 0, 0);

    final Kind kind;
    /** Empty unless it is a scalar. */
    final String text;
    /** Whether it is written in brackets. */
    final boolean flow;

    final List<Entry> entries;
    final int line;
    final int start;
    /** Where its first entry may begin. */
    final int opened;

    YamlNode(Kind kind, String text, boolean flow, List<Entry> entries, int line, int start, int opened) {
        this.kind = kind;
        this.text = text;
        this.flow = flow;
        this.entries = entries;
        this.line = line;
        this.start = start;
        this.opened = opened;
    }

    boolean exists() {
        return kind != Kind.MISSING;
    }

    YamlNode at(String... path) {
        YamlNode node = this;
        for (String field : path) {
            node = node.entries.stream()
                    .filter(entry -> isField(entry.key(), field))
                    .map(Entry::value)
                    .findFirst()
                    .orElse(MISSING);
        }
        return node;
    }

    /** Envoy takes a field's name in snake case or in camel case. */
    static boolean isField(String key, String field) {
        return key.replace("_", "").equalsIgnoreCase(field.replace("_", ""));
    }

    /** Envoy takes a lone value for a list of one. */
    Stream<YamlNode> items() {
        return switch (kind) {
            case LIST -> entries.stream().map(Entry::value);
            case MAP -> Stream.of(this);
            case SCALAR, MISSING -> Stream.empty();
        };
    }

    /** On one line. Envoy reads quoted numbers as numbers, but not so with truth values. */
    String json() {
        return switch (kind) {
            case MISSING -> "null";
            case SCALAR ->
                text.matches("true|false|0|[1-9]\\d{0,8}")
                        ? text
                        : TextNode.valueOf(text).toString();
            case LIST -> items().map(YamlNode::json).collect(joining(", ", "[", "]"));
            case MAP ->
                entries.stream()
                        .map(entry -> TextNode.valueOf(entry.key()) + ": "
                                + entry.value().json())
                        .collect(joining(", ", "{", "}"));
        };
    }
}
