package io.warmpath.jinja.python;

import org.jspecify.annotations.Nullable;

/** A missing value. It prints as nothing, is false, empty and iterable, and fails in any other use. */
public final class Undefined implements Printing.HasRepr {
    private final String reason;

    public Undefined(String reason) {
        this.reason = reason;
    }

    public static Undefined variable(String name) {
        return new Undefined("'" + name + "' is undefined");
    }

    public TemplateException failure() {
        return new TemplateException(reason);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Undefined;
    }

    @Override
    public int hashCode() {
        return 0;
    }

    @Override
    public String toString() {
        return "Undefined";
    }
}
