package io.warmpath.jinja.builtins;

import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.python.Values;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builtins by name. Filled while its owner class is initialised, and only read afterwards. */
public final class BuiltinTable {
    private final Map<String, Builtin> byName = new HashMap<>();

    void define(String signature, Builtin.Body body, String... aliases) {
        Builtin builtin = new Builtin(signature, body);
        byName.put(builtin.name(), builtin);
        for (String alias : aliases) {
            byName.put(alias, builtin);
        }
    }

    /** Names that exist in Python, so that testing for them works, but that fail when called here. */
    void defineUnsupported(String... names) {
        for (String name : names) {
            byName.put(name, Builtin.failing("'" + name + "' is not supported"));
        }
    }

    public @Nullable Builtin find(String name) {
        return byName.get(name);
    }

    Builtin require(@Nullable Object name) {
        Builtin builtin = find(Values.text(name));
        if (builtin == null) {
            throw new TemplateException("there is no filter or test named '" + name + "'");
        }
        return builtin;
    }
}
