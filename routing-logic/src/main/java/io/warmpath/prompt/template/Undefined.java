package io.warmpath.prompt.template;

import org.jspecify.annotations.Nullable;

/** A missing value. It prints as nothing, is false, empty and iterable, and fails in any other use. */
final class Undefined {
    private final String reason;

    Undefined(String reason) {
        this.reason = reason;
    }

    static Undefined variable(String name) {
        return new Undefined("'" + name + "' is undefined");
    }

    TemplateException failure() {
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
