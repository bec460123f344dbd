package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills in YAML that is written as text, so that its comments reach the reader. */
public final class YamlText {
    private static final Pattern PLACEHOLDER = Pattern.compile("(?m)^( *)\\$\\{(\\w+)}\\n|\\$\\{(\\w+)}");

    private final String template;
    private final Map<String, Object> values = new HashMap<>();

    private YamlText(String template) {
        this.template = template;
    }

    public static YamlText of(String template) {
        return new YamlText(template);
    }

    public YamlText with(String name, Object value) {
        values.put(name, value);
        return this;
    }

    /** Replaces each <code>${name}</code>. One alone on its line stands for any number of lines at that indentation. */
    public String fill() {
        return PLACEHOLDER.matcher(template).replaceAll(match -> {
            boolean wholeLine = match.group(2) != null;
            String name = match.group(wholeLine ? 2 : 3);
            Object value = values.get(name);
            if (value == null) {
                throw new IllegalArgumentException("no value for " + name);
            }
            return Matcher.quoteReplacement(
                    wholeLine ? value.toString().indent(match.group(1).length()) : value.toString());
        });
    }

    static String address(InetSocketAddress address) {
        String host = address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
        return "{socket_address: {address: " + quoted(host) + ", port_value: " + address.getPort() + "}}";
    }

    public static String quoted(Object text) {
        return "'" + text.toString().replace("'", "''") + "'";
    }

    /** Makes a mapping an item of a list. */
    public static String item(String mapping) {
        return "- " + mapping.indent(2).substring(2);
    }

    public static String flowMap(Map<String, String> entries) {
        return entries.entrySet().stream()
                .map(entry -> quoted(entry.getKey()) + ": " + quoted(entry.getValue()))
                .collect(joining(", ", "{", "}"));
    }
}
