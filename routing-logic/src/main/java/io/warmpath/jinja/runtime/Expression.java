package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Builtin;
import io.warmpath.jinja.python.Comparison;
import io.warmpath.jinja.python.Dicts;
import io.warmpath.jinja.python.Invocable;
import io.warmpath.jinja.python.MemberName;
import io.warmpath.jinja.python.Numbers;
import io.warmpath.jinja.python.Operators;
import io.warmpath.jinja.python.Printing;
import io.warmpath.jinja.python.Rope;
import io.warmpath.jinja.python.Subscripts;
import io.warmpath.jinja.python.Tuple;
import io.warmpath.jinja.python.Values;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A parsed expression, which evaluates itself. */
public interface Expression {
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

    record Constant(@Nullable Object value) implements Expression {
        @Override
        public @Nullable Object evaluate(Frame frame) {
            return value;
        }
    }

    record Sequence(List<Expression> items, boolean isTuple) implements Expression {
        @Override
        public Object evaluate(Frame frame) {
            frame.rendering.spend(items.size());
            @Nullable Object[] values = new Object[items.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = items.get(i).evaluate(frame);
            }
            return isTuple ? Tuple.of(values) : Arrays.asList(values);
        }
    }

    record Dict(List<Expression> keys, List<Expression> values) implements Expression {
        @Override
        public Object evaluate(Frame frame) {
            Map<@Nullable Object, @Nullable Object> dict = new LinkedHashMap<>();
            for (int i = 0; i < keys.size(); i++) {
                Dicts.put(dict, keys.get(i).evaluate(frame), values.get(i).evaluate(frame), frame.rendering);
            }
            return dict;
        }
    }

    /** {@code owner.name}, or {@code owner['name']}: the two differ in whether a method or an item wins. */
    record Member(Expression owner, MemberName name, boolean isSubscript) implements Lazy {
        @Override
        public @Nullable Object evaluateLazily(Frame frame) {
            return name.readLazily(owner.evaluate(frame), isSubscript);
        }
    }

    record Subscript(Expression owner, Expression key) implements Expression {
        @Override
        public @Nullable Object evaluate(Frame frame) {
            return Subscripts.item(owner.evaluate(frame), key.evaluate(frame), frame.rendering);
        }
    }

    record Slice(Expression owner, Expression start, Expression stop, Expression step) implements Expression {
        @Override
        public Object evaluate(Frame frame) {
            return Subscripts.slice(
                    owner.evaluate(frame),
                    start.evaluate(frame),
                    stop.evaluate(frame),
                    step.evaluate(frame),
                    frame.rendering);
        }
    }

    record Invocation(Expression function, ArgumentList arguments) implements Lazy {
        @Override
        public @Nullable Object evaluateLazily(Frame frame) {
            Object callee = function.evaluate(frame);
            return Invocable.of(callee).invoke(arguments.evaluate(frame, callee instanceof Macro), frame.rendering);
        }
    }

    /** A filter or a test applied to its subject. */
    record BuiltinCall(Expression subject, Builtin builtin, ArgumentList arguments) implements Lazy {
        @Override
        public @Nullable Object evaluateLazily(Frame frame) {
            return builtin.apply(subject.evaluateLazily(frame), arguments.evaluate(frame, false), frame.rendering);
        }
    }

    /** {@code owner.name(...)}, which passes a {@link Rope} to the method without joining it. */
    record MethodCall(Expression owner, MemberName name, ArgumentList arguments) implements Lazy {
        @Override
        public @Nullable Object evaluateLazily(Frame frame) {
            Object self = owner.evaluateLazily(frame);
            Builtin method = name.methodOf(self);
            if (method != null) {
                return method.apply(self, arguments.evaluate(frame, false), frame.rendering);
            }
            return Invocable.of(name.readLazily(self, false)).invoke(arguments.evaluate(frame, false), frame.rendering);
        }
    }

    /** A chain of {@code +}, or of {@code ~}, which first turns every operand into text. */
    record Sum(List<Expression> operands, boolean asText) implements Lazy {
        @Override
        public @Nullable Object evaluateLazily(Frame frame) {
            Object sum = operand(0, frame);
            for (int i = 1; i < operands.size(); i++) {
                sum = Operators.add(sum, operand(i, frame), frame.rendering);
            }
            return sum;
        }

        @Override
        public void print(Frame frame, Output out) {
            // Nothing is written until all operands are known: a later Markup would escape the earlier ones.
            @Nullable Object[] values = new Object[operands.size()];
            boolean allText = true;
            for (int i = 0; i < values.length; i++) {
                values[i] = operand(i, frame);
                allText &= Rope.isPlainText(values[i]);
            }
            if (allText) {
                for (Object value : values) {
                    out.print(value);
                }
                return;
            }
            Object sum = values[0];
            for (int i = 1; i < values.length; i++) {
                sum = Operators.add(sum, values[i], frame.rendering);
            }
            out.print(sum);
        }

        private @Nullable Object operand(int index, Frame frame) {
            Object value = operands.get(index).evaluateLazily(frame);
            return asText && !Rope.isPlainText(value) ? frame.rendering.spendOn(Printing.str(value)) : value;
        }
    }

    record Binary(String operator, Expression left, Expression right) implements Expression {
        @Override
        public Object evaluate(Frame frame) {
            return Operators.apply(operator, left.evaluate(frame), right.evaluate(frame), frame.rendering);
        }
    }

    record Sign(boolean negates, Expression operand) implements Expression {
        @Override
        public Object evaluate(Frame frame) {
            Number number = Numbers.require(operand.evaluate(frame));
            return negates ? Numbers.negate(number) : number;
        }
    }

    /** {@code left operator right}, then the rest of a chain such as {@code a < b <= c}. */
    record Link(
            Comparison operator, Expression right, @Nullable Link next) {}

    record Compare(Expression first, Link links) implements Condition {
        @Override
        public boolean isTrue(Frame frame) {
            Object left = first.evaluateLazily(frame);
            for (Link link = links; link != null; link = link.next()) {
                Object right = link.right().evaluateLazily(frame);
                if (!link.operator().holds(left, right, frame.rendering)) {
                    return false;
                }
                left = right;
            }
            return true;
        }
    }

    record Not(Expression operand) implements Condition {
        @Override
        public boolean isTrue(Frame frame) {
            return !operand.isTrue(frame);
        }
    }

    /** {@code or}, which stops at a true left side, or {@code and}, which stops at a false one. */
    record ShortCircuit(boolean stopsAt, Expression left, Expression right) implements Lazy {
        @Override
        public @Nullable Object evaluateLazily(Frame frame) {
            Object value = left.evaluateLazily(frame);
            return Values.isTrue(value) == stopsAt ? value : right.evaluateLazily(frame);
        }

        @Override
        public boolean isTrue(Frame frame) {
            return left.isTrue(frame) == stopsAt ? stopsAt : right.isTrue(frame);
        }
    }

    record Choice(Expression condition, Expression whenTrue, Expression whenFalse) implements Lazy {
        @Override
        public @Nullable Object evaluateLazily(Frame frame) {
            return (condition.isTrue(frame) ? whenTrue : whenFalse).evaluateLazily(frame);
        }
    }
}
