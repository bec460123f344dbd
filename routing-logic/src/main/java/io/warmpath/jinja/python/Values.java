package io.warmpath.jinja.python;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What Python asks of any value: its truth, length, items and type. */
public final class Values {
    /** An object that has a length but is no collection, such as {@code loop}. */
    public interface Sized {
        int length();
    }

    private Values() {}

    public static boolean isTrue(@Nullable Object value) {
        if (value instanceof Boolean flag) {
            return flag;
        } else if (value instanceof String text) {
            return !text.isEmpty();
        } else if (value == null || value instanceof Undefined) {
            return false;
        } else if (value instanceof Number number) {
            return number.doubleValue() != 0;
        } else if (value instanceof Rope) {
            return true;
        } else if (value instanceof Markup markup) {
            return !markup.text().isEmpty();
        } else if (value instanceof Map<?, ?> dict) {
            return !dict.isEmpty();
        }
        return !(value instanceof Collection<?> items && items.isEmpty());
    }

    public static boolean isText(@Nullable Object value) {
        return value instanceof String || value instanceof Markup || value instanceof Rope;
    }

    /** The value, which must be text already. */
    public static String text(@Nullable Object value) {
        if (value == null || !isText(value)) {
            throw wrongType(value, "a string");
        }
        return value.toString();
    }

    public static int length(@Nullable Object value, Rendering rendering) {
        if (value instanceof Rope rope) {
            return rope.codePointCount(rendering);
        } else if (isText(value)) {
            return rendering.codePoints(text(value)).size();
        } else if (value instanceof Collection<?> items) {
            return items.size();
        } else if (value instanceof Map<?, ?> dict) {
            return dict.size();
        } else if (value instanceof Sized sized) {
            return sized.length();
        } else if (value instanceof Undefined) {
            return 0;
        }
        throw wrongType(value, "something with a length");
    }

    public static boolean isIterable(@Nullable Object value) {
        return isText(value)
                || value instanceof Undefined
                || value instanceof Generator
                || value instanceof Collection
                || value instanceof Map;
    }

    public static Iterator<?> iterator(@Nullable Object value) {
        if (value instanceof Generator generator) {
            return generator;
        } else if (isText(value)) {
            return text(value).codePoints().mapToObj(Character::toString).iterator();
        } else if (value instanceof Collection<?> items) {
            return items.iterator();
        } else if (value instanceof Map<?, ?> dict) {
            return dict.keySet().iterator();
        } else if (value instanceof Undefined) {
            return Collections.emptyIterator();
        }
        throw wrongType(value, "something to iterate over");
    }

    /** All the items, which the caller must not change, at a step each. */
    public static List<?> list(@Nullable Object value, Rendering rendering) {
        if (value instanceof List<?> list) {
            rendering.spend(list.size());
            return list;
        }
        List<@Nullable Object> items = new ArrayList<>();
        for (Iterator<?> source = iterator(value); source.hasNext(); ) {
            rendering.spend(1);
            items.add(source.next());
            Limits.checkList(items.size());
        }
        return items;
    }

    public static TemplateException wrongType(@Nullable Object value, String expected) {
        return value instanceof Undefined undefined
                ? undefined.failure()
                : new TemplateException("expected " + expected + " but found " + typeName(value));
    }

    public static String typeName(@Nullable Object value) {
        if (value == null) {
            return "None";
        } else if (isText(value)) {
            return "a string";
        } else if (value instanceof Boolean) {
            return "a boolean";
        } else if (value instanceof Number) {
            return value instanceof Double ? "a float" : "an integer";
        } else if (value instanceof List) {
            return value instanceof Tuple ? "a tuple" : value instanceof Range ? "a range" : "a list";
        } else if (value instanceof Map) {
            return "a dict";
        } else if (value instanceof Generator) {
            return "a generator";
        }
        return value instanceof Invocable ? "a function" : "an object";
    }

    /** Whether both are lists, both tuples or both ranges. */
    static boolean isSameKind(List<?> left, List<?> right) {
        return left instanceof Tuple == right instanceof Tuple && left instanceof Range == right instanceof Range;
    }
}
