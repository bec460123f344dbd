package io.warmpath.jinja.python;

import org.jspecify.annotations.Nullable;

/** A value that a template can call. */
public interface Invocable {
    /** The result may be a {@link Rope}. */
    @Nullable
    Object invoke(Arguments arguments, Rendering rendering);

    static Invocable of(@Nullable Object value) {
        if (value instanceof Invocable function) {
            return function;
        }
        throw Values.wrongType(value, "something to call");
    }
}
