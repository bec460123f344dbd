package io.warmpath.jinja.python;

import java.math.BigInteger;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Python's binary operators, on whatever types have them. */
public final class Operators {
    private Operators() {}

    /** The operands and the result may be ropes. */
    public static Object add(@Nullable Object left, @Nullable Object right, Rendering rendering) {
        if (left == null || right == null) {
            throw unsupported("+", left, right);
        } else if (Rope.isPlainText(left) && Rope.isPlainText(right)) {
            return Rope.concat(left, right, rendering);
        } else if (Values.isText(left) && Values.isText(right)) {
            String start = Markup.escape(left).text();
            String end = Markup.escape(right).text();
            Limits.checkText((long) start.length() + end.length());
            return new Markup(rendering.spendOn(start + end));
        } else if (Numbers.isNumber(left) && Numbers.isNumber(right)) {
            return Numbers.apply("+", Numbers.require(left), Numbers.require(right), rendering);
        } else if (left instanceof List<?> a
                && right instanceof List<?> b
                && Values.isSameKind(a, b)
                && !(a instanceof Range)) {
            return a instanceof Tuple
                    ? Tuple.of(GrowingList.concat(a, b, rendering).toArray())
                    : GrowingList.concat(a, b, rendering);
        }
        throw unsupported("+", left, right);
    }

    /** Any operator but {@code +}. */
    public static Object apply(String operator, @Nullable Object left, @Nullable Object right, Rendering rendering) {
        if (Numbers.isNumber(left) && Numbers.isNumber(right)) {
            return Numbers.apply(operator, Numbers.require(left), Numbers.require(right), rendering);
        } else if (operator.equals("%") && Values.isText(left)) {
            String text = rendering.spendOn(PercentFormat.format(Values.text(left), right, left instanceof Markup));
            return left instanceof Markup ? new Markup(text) : text;
        } else if (operator.equals("*") && Numbers.isInteger(right)) {
            return repeat(left, right, rendering);
        } else if (operator.equals("*") && Numbers.isInteger(left)) {
            return repeat(right, left, rendering);
        }
        throw unsupported(operator, left, right);
    }

    private static Object repeat(@Nullable Object value, @Nullable Object count, Rendering rendering) {
        if (count instanceof BigInteger) {
            throw new TemplateException("a repeat count must fit in 64 bits");
        }
        int times = Numbers.index(count);
        if (Values.isText(value)) {
            String text = rendering.spendOn(Strings.repeat(Values.text(value), times));
            return value instanceof Markup ? new Markup(text) : text;
        }
        if (!(value instanceof List<?> list) || value instanceof Range) {
            throw Values.wrongType(value, "something to repeat");
        }
        @Nullable Object[] items = new Object[Limits.checkList((long) list.size() * Math.max(0, times))];
        rendering.spend(items.length);
        for (int i = 0; i < items.length; i++) {
            items[i] = list.get(i % list.size());
        }
        return value instanceof Tuple ? Tuple.of(items) : Arrays.asList(items);
    }

    static TemplateException unsupported(String operator, @Nullable Object left, @Nullable Object right) {
        if ((left instanceof Undefined ? left : right) instanceof Undefined undefined) {
            return undefined.failure();
        }
        return new TemplateException(
                "cannot apply '" + operator + "' to " + Values.typeName(left) + " and " + Values.typeName(right));
    }

    /**
     * The sum of two lists. It is a prefix of a buffer that only grows, so {@code list = list + [item]}, which is how a
     * template has to append, does not copy the list.
     */
    private static final class GrowingList extends AbstractList<@Nullable Object> {
        private final List<@Nullable Object> buffer;
        private final int size;

        private GrowingList(List<@Nullable Object> buffer) {
            this.buffer = buffer;
            this.size = buffer.size();
        }

        static List<?> concat(List<?> left, List<?> right, Rendering rendering) {
            Limits.checkList((long) left.size() + right.size());
            List<@Nullable Object> buffer;
            if (left instanceof GrowingList grown && grown.size == grown.buffer.size()) {
                buffer = grown.buffer;
            } else {
                rendering.spend(left.size());
                buffer = new ArrayList<>(left);
            }
            rendering.spend(right.size());
            buffer.addAll(right);
            return new GrowingList(buffer);
        }

        @Override
        public @Nullable Object get(int index) {
            return buffer.get(Objects.checkIndex(index, size));
        }

        @Override
        public int size() {
            return size;
        }
    }
}
