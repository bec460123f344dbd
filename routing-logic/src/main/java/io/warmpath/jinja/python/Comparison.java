package io.warmpath.jinja.python;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Python's comparison and membership operators. Operands may be ropes. */
public enum Comparison {
    EQUAL("=="),
    NOT_EQUAL("!="),
    LESS("<"),
    AT_MOST("<="),
    GREATER(">"),
    AT_LEAST(">="),
    IN("in"),
    NOT_IN("not in");

    private final String symbol;

    Comparison(String symbol) {
        this.symbol = symbol;
    }

    public String symbol() {
        return symbol;
    }

    public boolean holds(@Nullable Object left, @Nullable Object right, Rendering rendering) {
        return switch (this) {
            case EQUAL -> equal(left, right, rendering);
            case NOT_EQUAL -> !equal(left, right, rendering);
            case LESS -> order(left, right, rendering, 0) < 0;
            case AT_MOST -> order(left, right, rendering, 0) <= 0;
            case GREATER -> order(left, right, rendering, 0) > 0;
            case AT_LEAST -> order(left, right, rendering, 0) >= 0;
            case IN -> contains(Rope.flatten(right, rendering), Rope.flatten(left, rendering), rendering);
            case NOT_IN -> !IN.holds(left, right, rendering);
        };
    }

    public static boolean equal(@Nullable Object left, @Nullable Object right, Rendering rendering) {
        return equal(left, right, rendering, 0);
    }

    private static boolean equal(@Nullable Object left, @Nullable Object right, Rendering rendering, int depth) {
        if (left instanceof String a && right instanceof String b) {
            return a.length() == b.length() && rendering.spendOn(a).equals(b);
        }
        rendering.spend(1);
        Limits.checkValueDepth(depth);
        if (left == null || right == null) {
            return left == null && right == null;
        } else if (Values.isText(left) && Values.isText(right)) {
            return textLength(left) == textLength(right) && equal(left.toString(), right.toString(), rendering);
        } else if (Numbers.isNumber(left) && Numbers.isNumber(right)) {
            return Numbers.compare(Numbers.require(left), Numbers.require(right)) == 0;
        } else if (left instanceof List<?> a && right instanceof List<?> b) {
            return Values.isSameKind(a, b)
                    && a.size() == b.size()
                    && firstDifference(a, b, rendering, depth) == a.size();
        } else if (left instanceof Map<?, ?> a && right instanceof Map<?, ?> b) {
            return a.size() == b.size() && includes(a, b, rendering, depth);
        } else if (left instanceof DictView a && right instanceof DictView b && a.isSetLike() && b.isSetLike()) {
            return a.size() == b.size() && a.stream().allMatch(item -> contains(b, item, rendering));
        }
        return left.equals(right);
    }

    private static int textLength(Object text) {
        return Rope.length(text instanceof Markup markup ? markup.text() : text);
    }

    private static boolean includes(Map<?, ?> all, Map<?, ?> some, Rendering rendering, int depth) {
        for (Map.Entry<?, ?> entry : some.entrySet()) {
            rendering.spend(1);
            if (!Dicts.contains(all, entry.getKey(), rendering)
                    || !equal(
                            Dicts.get(all, entry.getKey(), null, rendering), entry.getValue(), rendering, depth + 1)) {
                return false;
            }
        }
        return true;
    }

    private static int firstDifference(List<?> left, List<?> right, Rendering rendering, int depth) {
        int common = Math.min(left.size(), right.size());
        int index = 0;
        while (index < common && equal(left.get(index), right.get(index), rendering, depth + 1)) {
            index++;
        }
        rendering.spend(index);
        return index;
    }

    /** For sorting. */
    public static int compare(@Nullable Object left, @Nullable Object right, Rendering rendering) {
        rendering.spend(1);
        return (int) Math.signum(order(left, right, rendering, 0));
    }

    /** Negative, zero or positive; NaN if a NaN leaves the two unordered. */
    private static double order(@Nullable Object left, @Nullable Object right, Rendering rendering, int depth) {
        if (Numbers.isNumber(left) && Numbers.isNumber(right)) {
            return Numbers.compare(Numbers.require(left), Numbers.require(right));
        } else if (Values.isText(left) && Values.isText(right)) {
            return Strings.compare(rendering.spendOn(Values.text(left)), Values.text(right));
        } else if (left instanceof List<?> a
                && right instanceof List<?> b
                && Values.isSameKind(a, b)
                && !(a instanceof Range)) {
            int index = firstDifference(a, b, rendering, depth);
            return index < Math.min(a.size(), b.size())
                    ? order(a.get(index), b.get(index), rendering, depth + 1)
                    : Integer.compare(a.size(), b.size());
        }
        throw Operators.unsupported("<", left, right);
    }

    private static boolean contains(@Nullable Object container, @Nullable Object item, Rendering rendering) {
        if (Values.isText(container)) {
            return rendering.spendOn(Values.text(container)).contains(Values.text(item));
        } else if (container instanceof Map<?, ?> dict) {
            return Dicts.contains(dict, item, rendering);
        } else if (container instanceof DictView view && view.part() == DictView.Part.KEYS) {
            return Dicts.contains(view.dict(), item, rendering);
        }
        for (Iterator<?> items = Values.iterator(container); items.hasNext(); ) {
            rendering.spend(1);
            if (equal(items.next(), item, rendering)) {
                return true;
            }
        }
        return false;
    }

    /** A stable sort, which fails as a template does. */
    public static <T> List<T> sorted(Collection<T> items, Comparator<? super T> order) {
        List<T> sorted = new ArrayList<>(items);
        try {
            sorted.sort(order);
        } catch (IllegalArgumentException e) {
            throw new TemplateException("the items have no consistent order");
        }
        return sorted;
    }
}
