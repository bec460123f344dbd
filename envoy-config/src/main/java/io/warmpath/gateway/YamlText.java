package io.warmpath.gateway;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills in YAML that is written as text, so that its comments reach the reader. */
final class YamlText {
    private static final Pattern PLACEHOLDER = Pattern.compile("(?m)^( *)\\$\\{(\\w+)}\\n|\\$\\{(\\w+)}");

    private final String template;
    private final Map<String, Object> values = new HashMap<>();

    private YamlText(String template) {
        this.template = template;
    }

    static YamlText of(String template) {
        return new YamlText(template);
    }

    YamlText with(String name, Object value) {
        values.put(name, value);
        return this;
    }

    /** Replaces each <code>${name}</code>. One alone on its line stands for any number of lines at that indentation. */
    String fill() {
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

    static String quoted(Object text) {
        return "'" + text.toString().replace("'", "''") + "'";
    }
}
