package io.warmpath.prompt.template;

import org.jspecify.annotations.Nullable;

/** A parsed expression, which evaluates itself. */
interface Expression {
    /** The value, which is never a {@link Rope}. */
    @Nullable
    Object evaluate(Frame frame);

    /** The value, with text left as a {@link Rope} where it is one. */
    default @Nullable Object evaluateLazily(Frame frame) {
        return evaluate(frame);
    }

    default boolean isTrue(Frame frame) {
        return Values.isTrue(evaluateLazily(frame));
    }

    default void print(Frame frame, Output out) {
        out.print(evaluateLazily(frame));
    }

    /** An expression that may yield a {@link Rope}. */
    interface Lazy extends Expression {
        @Override
        @Nullable
        Object evaluateLazily(Frame frame);

        @Override
        default @Nullable Object evaluate(Frame frame) {
            return Rope.flatten(evaluateLazily(frame), frame.rendering);
        }
    }

    /** An expression that yields a boolean. */
    interface Condition extends Expression {
        @Override
        boolean isTrue(Frame frame);

        @Override
        default Object evaluate(Frame frame) {
            return isTrue(frame);
        }
    }
}
