package io.warmpath.jinja.python;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One call of a builtin. Arguments are read by their place in its signature, however they were passed. */
record Call(Builtin builtin, @Nullable Object lazySubject, Arguments arguments, Rendering rendering) {
    @Nullable
    Object subject() {
        return Rope.flatten(lazySubject, rendering);
    }

    /** The subject as Python's {@code str} gives it, for a builtin that reads all of it. */
    String text() {
        return rendering.spendOn(Printing.str(subject()));
    }

    /** The subject's items, for a builtin that reads all of them. */
    List<?> items() {
        return Values.list(subject(), rendering);
    }

    /** A text made from the subject, which stays {@link Markup} if the subject was. */
    Object likeSubject(String result) {
        Limits.checkText(rendering.spendOn(result).length());
        return lazySubject instanceof Markup ? new Markup(result) : result;
    }

    boolean has(int index) {
        return index < arguments.positional().size() || arguments.named().containsKey(builtin.parameter(index));
    }

    /** None if the argument was left out. */
    @Nullable
    Object get(int index) {
        return index < arguments.positional().size()
                ? arguments.positional().get(index)
                : arguments.named().get(builtin.parameter(index));
    }

    @Nullable
    Object get(int index, @Nullable Object fallback) {
        return has(index) ? get(index) : fallback;
    }

    boolean flag(int index) {
        return Values.isTrue(get(index));
    }

    int integer(int index, int fallback) {
        return has(index) ? Numbers.index(get(index)) : fallback;
    }

    String string(int index) {
        return Values.text(get(index));
    }

    @Nullable
    String stringOrNone(int index) {
        return get(index) == null ? null : string(index);
    }
}
