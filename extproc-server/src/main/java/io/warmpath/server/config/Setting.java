package io.warmpath.server.config;

import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import io.warmpath.settings.InvalidSettingException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** One place in a YAML file, set or not, read strictly. Every error names the file, the line and what is allowed. */
final class Setting {
    private final String file;
    private final String path;
    private final int line;
    private final @Nullable Node node;

    private Setting(String file, String path, int line, @Nullable Node node) {
        this.file = file;
        this.path = path;
        this.line = line;
        this.node = node == null || node.getTag().equals(Tag.NULL) ? null : node;
    }

    static Setting root(String file, @Nullable Node document) {
        return new Setting(file, "", document == null ? 1 : lineOf(document), document);
    }

    private static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }

    boolean isSet() {
        return node != null;
    }

    String place() {
        return file + ":" + line + (path.isEmpty() ? "" : ": " + path);
    }

    InvalidSettingException error(String cause) {
        return new InvalidSettingException(place() + ": " + cause);
    }

    /** Checks that this is a mapping with only these keys, in any letter case, and gives the setting under a key. */
    Function<String, Setting> section(String... allowed) {
        Map<String, Setting> found = new HashMap<>();
        entries().forEach((key, value) -> {
            String name = key.toLowerCase(Locale.ROOT);
            if (!List.of(allowed).contains(name)) {
                throw value.error("unknown key; allowed here: " + String.join(", ", allowed));
            }
            addOnce(found, name, value);
        });
        return key -> found.getOrDefault(key, new Setting(file, pathTo(key), line, null));
    }

    /** A mapping whose keys the user chooses. */
    Map<String, Setting> entries() {
        if (node == null) {
            return Map.of();
        }
        if (!(node instanceof MappingNode mapping)) {
            throw error("expected lines of 'key: value'");
        }
        Map<String, Setting> entries = new LinkedHashMap<>();
        for (NodeTuple entry : mapping.getValue()) {
            int keyLine = lineOf(entry.getKeyNode());
            String key = new Setting(file, path, keyLine, entry.getKeyNode()).scalar("a name as the key");
            addOnce(entries, key, new Setting(file, pathTo(key), keyLine, entry.getValueNode()));
        }
        return entries;
    }

    private static void addOnce(Map<String, Setting> entries, String key, Setting value) {
        Setting earlier = entries.put(key, value);
        if (earlier != null) {
            throw value.error("already set on line " + earlier.line + "; keep one");
        }
    }

    private String pathTo(String key) {
        return path.isEmpty() ? key : path + "." + key;
    }

    List<Setting> items() {
        if (node == null) {
            return List.of();
        }
        if (!(node instanceof SequenceNode sequence)) {
            throw error("expected a list, with '- ' before each item");
        }
        return sequence.getValue().stream()
                .map(item -> new Setting(file, path, lineOf(item), item))
                .toList();
    }

    boolean isList() {
        return node instanceof SequenceNode;
    }

    boolean isMapping() {
        return node instanceof MappingNode;
    }

    String scalar(String expected) {
        if (node instanceof ScalarNode scalar && !scalar.getValue().isBlank()) {
            return scalar.getValue().strip();
        }
        throw error("expected " + expected);
    }

    /** Parses the value, and adds the file and line to any error from the parser. */
    <T> T parsed(String expected, Function<String, T> parser) {
        String text = scalar(expected);
        try {
            return parser.apply(text);
        } catch (InvalidSettingException e) {
            throw error(String.valueOf(e.getMessage()));
        }
    }

    int number(int least, int most, int unset) {
        return node == null ? unset : (int) whole(least, most);
    }

    /** A whole number that must be set. */
    long whole(long least, long most) {
        String expected = "a whole number from " + least + (most == Long.MAX_VALUE ? " up" : " to " + most);
        String text = scalar(expected);
        Long value = Longs.tryParse(text);
        if (value == null || value < least || value > most) {
            throw error("expected " + expected + ", not '" + text + "'");
        }
        return value;
    }

    /** A path relative to the file that names it; null if unset. */
    @Nullable
    Path pathBeside(Path namedIn) {
        return node == null
                ? null
                : namedIn.toAbsolutePath()
                        .resolveSibling(scalar("a file's path"))
                        .normalize();
    }

    <E extends Enum<E>> E oneOf(Class<E> choices) {
        Map<String, E> byName = new LinkedHashMap<>();
        EnumSet.allOf(choices).forEach(choice -> byName.put(choice.name().toLowerCase(Locale.ROOT), choice));
        String expected = "one of " + String.join(", ", byName.keySet());
        String text = scalar(expected);
        E choice = byName.get(text.toLowerCase(Locale.ROOT).replace('-', '_'));
        if (choice == null) {
            throw error("expected " + expected + ", not '" + text + "'");
        }
        return choice;
    }

    boolean flag(boolean unset) {
        return flag(unset, "true or false");
    }

    boolean flag(boolean unset, String expected) {
        if (node == null) {
            return unset;
        }
        String text = scalar(expected);
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw error("expected " + expected + ", not '" + text + "'");
        };
    }

    double decimal(double least, double most, double unset) {
        if (node == null) {
            return unset;
        }
        String expected = "a number from "
                + BigDecimal.valueOf(least).stripTrailingZeros().toPlainString() + " to "
                + BigDecimal.valueOf(most).stripTrailingZeros().toPlainString();
        String text = scalar(expected);
        Double value = Doubles.tryParse(text);
        if (value == null || !(value >= least && value <= most)) {
            throw error("expected " + expected + ", not '" + text + "'");
        }
        return value;
    }

    /** A mapping of anything, as the values that templates take. */
    Map<String, Object> values() {
        return new TemplateValues(this).mapping(node);
    }
}
