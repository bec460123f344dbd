package io.warmpath.jinja.python;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The one mutable object of a template, which carries values out of loops. Its values may be ropes. */
public final class Namespace implements HasAttributes {
    private final Map<@Nullable Object, @Nullable Object> fields = new LinkedHashMap<>();

    public void set(@Nullable Object name, @Nullable Object value) {
        if (name instanceof String text && text.startsWith("_")) {
            throw new TemplateException("a namespace cannot hold '" + text + "', which starts with an underscore");
        }
        fields.put(name, value);
    }

    Map<?, ?> fields() {
        return fields;
    }

    @Override
    public @Nullable Object attribute(String name, Undefined missing) {
        return fields.getOrDefault(name, missing);
    }
}
