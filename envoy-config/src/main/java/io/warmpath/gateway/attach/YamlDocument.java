package io.warmpath.gateway.attach;

import io.warmpath.gateway.CannotAttachException;
import io.warmpath.gateway.attach.YamlNode.Entry;
import io.warmpath.gateway.attach.YamlNode.Kind;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.CollectionEndEvent;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;

/** A user's file, read as Envoy reads it, into nodes that know where they are written. */
final class YamlDocument {
    private static final int MAX_DEPTH = 100;
    /** With aliases expanded. */
    private static final int MAX_NODES = 5_000_000;

    final String text;
    final YamlNode root;

    private final String fileName;
    /** The parser counts code points. */
    private final int[] offsets;

    private final Iterator<Event> events;
    private final Map<String, YamlNode> anchored = new HashMap<>();
    private final IdentityHashMap<YamlNode, Integer> uses = new IdentityHashMap<>();
    private int nodes;

    YamlDocument(String text, String fileName) {
        this.text = text;
        this.fileName = fileName;
        this.offsets = IntStream.rangeClosed(0, text.length())
                .filter(at -> at == text.length() || !Character.isLowSurrogate(text.charAt(at)))
                .toArray();
        if (text.contains("\r") && !text.contains("\n")) {
            throw refusal(1, "its lines end in a lone carriage return. Save it with LF or CRLF.");
        }
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(Integer.MAX_VALUE);
        // JSON may be indented with tabs, which this parser refuses.
        String parsed = text.matches("(?s)\\x{FEFF}?\\s*\\{.*") ? text.replace('\t', ' ') : text;
        this.events = new Yaml(options).parse(new StringReader(parsed)).iterator();
        try {
            root = document();
        } catch (MarkedYAMLException e) {
            throw refusal(e.getProblemMark().getLine() + 1, "not valid YAML or JSON: " + e.getProblem());
        } catch (YAMLException e) {
            throw refusal(1, "not YAML or JSON: " + e.getMessage());
        }
        countUses(root, 0);
    }

    String placeOf(YamlNode node) {
        return fileName + ":" + Math.max(1, node.line);
    }

    CannotAttachException refusal(YamlNode node, String why) {
        return refusal(Math.max(1, node.line), why);
    }

    private CannotAttachException refusal(int line, String why) {
        return new CannotAttachException(fileName + ":" + line + ": " + why);
    }

    /** More than 1 if aliases repeat this map or list, or something that holds it. */
    int usesOf(YamlNode node) {
        return uses.getOrDefault(node, 0);
    }

    private YamlNode document() {
        events.next();
        if (events.next().is(Event.ID.StreamEnd)) {
            throw refusal(1, "the file is empty");
        }
        YamlNode first = entry("", events.next(), 0).value();
        events.next();
        for (Event next = events.next(); !next.is(Event.ID.StreamEnd); next = events.next()) {
            if (next instanceof CollectionStartEvent) {
                throw refusal(lineOf(next), "a bootstrap is one YAML document, and here is a second");
            }
        }
        return first;
    }

    private Entry entry(String key, Event event, int depth) {
        int start = offset(event.getStartMark());
        int end = offset(event.getEndMark());
        String anchor = ((NodeEvent) event).getAnchor();
        YamlNode node;
        if (event instanceof AliasEvent) {
            node = anchored.get(anchor);
            if (node == null) {
                throw refusal(lineOf(event), "the alias *" + anchor + " has no complete anchor before it");
            }
        } else if (event instanceof ScalarEvent scalar) {
            node = new YamlNode(Kind.SCALAR, scalar.getValue(), false, List.of(), lineOf(event), start, start);
        } else {
            List<Entry> entries = new ArrayList<>();
            Kind kind = event.is(Event.ID.MappingStart) ? Kind.MAP : Kind.LIST;
            node = new YamlNode(kind, "", ((CollectionStartEvent) event).isFlow(), entries, lineOf(event), start, end);
            Event closing = readEntries(kind, entries, depth + 1);
            end = node.flow
                    ? offset(closing.getEndMark())
                    : entries.get(entries.size() - 1).end();
        }
        if (anchor != null) {
            anchored.put(anchor, node);
        }
        return new Entry(key, node, start, end);
    }

    private Event readEntries(Kind kind, List<Entry> entries, int depth) {
        Set<String> keys = new HashSet<>();
        Event event = events.next();
        if (depth > MAX_DEPTH) {
            throw refusal(lineOf(event), "nested more than " + MAX_DEPTH + " deep");
        }
        for (; !(event instanceof CollectionEndEvent); event = events.next()) {
            Entry first = entry("", event, depth);
            if (kind == Kind.LIST) {
                entries.add(first);
                continue;
            }
            // Envoy skips keys tagged so, which is where people keep their anchors.
            boolean ignored = event instanceof ScalarEvent scalar && "!ignore".equals(scalar.getTag());
            String key = ignored ? "" : first.value().text;
            if (key.equals("<<")) {
                throw refusal(
                        lineOf(event),
                        "Envoy does not read merge keys (<<). Write the merged keys out, or attach the file that Envoy is given.");
            } else if (!ignored && !keys.add(key)) {
                throw refusal(lineOf(event), "the key '" + key + "' comes twice. Keep one.");
            }
            Entry value = entry(key, events.next(), depth);
            entries.add(new Entry(key, value.value(), first.start(), value.end()));
        }
        return event;
    }

    private void countUses(YamlNode node, int depth) {
        if (++nodes > MAX_NODES || depth > MAX_DEPTH) {
            throw refusal(
                    node,
                    "with its aliases expanded, the file has over " + MAX_NODES + " values or " + MAX_DEPTH
                            + " levels");
        }
        if (node.kind != Kind.SCALAR) {
            uses.merge(node, 1, Integer::sum);
        }
        for (Entry entry : node.entries) {
            if (node.kind == Kind.LIST || !entry.key().isEmpty()) {
                countUses(entry.value(), depth + 1);
            }
        }
    }

    private int offset(Mark mark) {
        return offsets[mark.getIndex()];
    }

    private static int lineOf(Event event) {
        return event.getStartMark().getLine() + 1;
    }
}
