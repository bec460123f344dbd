package io.warmpath.server.config;

import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** Other names under which clients may ask for models. A {@code *} stands for any text. */
public record ModelAliases(Map<String, String> modelByAlias) {
    private static final int MAX_ALIASES = 1024;

    /** Takes each model's {@code aliases} key. Exact names are tried first, then the patterns that fix the most text. */
    static ModelAliases read(Map<String, Setting> byModel) {
        Map<String, String> models = new TreeMap<>(Comparator.<String, Boolean>comparing(alias -> alias.contains("*"))
                .thenComparing(alias -> -alias.replace("*", "").length())
                .thenComparing(Comparator.naturalOrder()));
        byModel.forEach((model, aliases) -> {
            for (Setting item : aliases.items()) {
                String alias = item.scalar("a name, in which * stands for any text");
                String other = byModel.containsKey(alias) ? alias : models.put(alias, model);
                if (other != null) {
                    throw item.error("'" + alias + "' already names the model " + other);
                }
                if (models.size() > MAX_ALIASES) {
                    throw item.error("at most " + MAX_ALIASES + " aliases are allowed");
                }
            }
        });
        return new ModelAliases(Collections.unmodifiableMap(new LinkedHashMap<>(models)));
    }

    public boolean isEmpty() {
        return modelByAlias.isEmpty();
    }

    /** The model that a name stands for, or else the name. */
    public String resolve(String name) {
        for (Map.Entry<String, String> alias : modelByAlias.entrySet()) {
            if (matches(alias.getKey(), name)) {
                return alias.getValue();
            }
        }
        return name;
    }

    private static boolean matches(String pattern, String name) {
        String[] parts = pattern.split("\\*", -1);
        if (parts.length == 1 || !name.startsWith(parts[0])) {
            return pattern.equals(name);
        }
        int matched = parts[0].length();
        for (int i = 1; i < parts.length - 1; i++) {
            int at = name.indexOf(parts[i], matched);
            if (at < 0) {
                return false;
            }
            matched = at + parts[i].length();
        }
        return name.substring(matched).endsWith(parts[parts.length - 1]);
    }
}
