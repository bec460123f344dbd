package io.warmpath.jinja.python;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Python's rules for keys, over Java maps: 1, 1.0 and True are one key, and lists and dicts are none. */
public final class Dicts {
    private Dicts() {}

    public static Map<?, ?> require(@Nullable Object value) {
        if (value instanceof Map<?, ?> dict) {
            return dict;
        }
        throw Values.wrongType(value, "a dict");
    }

    public static @Nullable Object valueOr(Map<?, ?> dict, @Nullable Object exactKey, @Nullable Object fallback) {
        Object value = dict.get(exactKey);
        return value != null || dict.containsKey(exactKey) ? value : fallback;
    }

    public static @Nullable Object get(
            Map<?, ?> dict, @Nullable Object key, @Nullable Object fallback, Rendering rendering) {
        return key instanceof String ? valueOr(dict, key, fallback) : search(dict, key, fallback, rendering);
    }

    static boolean contains(Map<?, ?> dict, @Nullable Object key, Rendering rendering) {
        return key instanceof String
                ? dict.containsKey(key)
                : !(search(dict, key, Absent.KEY, rendering) instanceof Absent);
    }

    public static void put(
            Map<@Nullable Object, @Nullable Object> dict,
            @Nullable Object key,
            @Nullable Object value,
            Rendering rendering) {
        rendering.spend(1);
        dict.put(storedForm(dict, key, rendering), value);
    }

    /** Python's {@code dict(...)}. */
    public static Map<@Nullable Object, @Nullable Object> construct(Arguments arguments, Rendering rendering) {
        if (arguments.positional().size() > 1) {
            throw new TemplateException("a dict is made from at most one unnamed argument");
        }
        Map<@Nullable Object, @Nullable Object> dict = new LinkedHashMap<>();
        for (Object source : arguments.positional()) {
            if (source instanceof Undefined undefined) {
                throw undefined.failure();
            }
            Object pairs = source instanceof Map<?, ?> other ? new DictView(other, DictView.Part.ITEMS) : source;
            for (Object item : Values.list(pairs, rendering)) {
                List<?> pair = Values.list(item, rendering);
                if (pair.size() != 2) {
                    throw new TemplateException("a dict is made from pairs");
                }
                put(dict, pair.get(0), pair.get(1), rendering);
            }
        }
        dict.putAll(arguments.named());
        return dict;
    }

    public static boolean isHashable(@Nullable Object key, Rendering rendering) {
        if (key instanceof Tuple tuple) {
            rendering.spend(tuple.size());
            return tuple.stream().allMatch(item -> isHashable(item, rendering));
        }
        if (key instanceof DictView view) {
            return !view.isSetLike();
        }
        return key instanceof Range || !(key instanceof List || key instanceof Map);
    }

    /** A value whose Java equality is the key's Python equality. */
    public static @Nullable Object canonical(@Nullable Object key, Rendering rendering) {
        if (!isHashable(key, rendering)) {
            throw Values.wrongType(key, "something hashable");
        } else if (key instanceof Tuple tuple) {
            return Tuple.of(
                    tuple.stream().map(item -> canonical(item, rendering)).toArray());
        } else if (key instanceof Double number && Double.isFinite(number) && number == Math.rint(number)) {
            return Numbers.truncate(number);
        }
        return key instanceof Boolean ? Numbers.require(key) : key instanceof Markup markup ? markup.text() : key;
    }

    private enum Absent {
        KEY
    }

    private static @Nullable Object search(
            Map<?, ?> dict, @Nullable Object key, @Nullable Object fallback, Rendering rendering) {
        Object stored = storedForm(dict, key, rendering);
        // Some maps refuse to be asked for null.
        if (stored == null && dict.keySet().stream().noneMatch(Objects::isNull)) {
            return fallback;
        }
        return valueOr(dict, stored, fallback);
    }

    /** The equal key that the dict has already, or else the key itself. */
    private static @Nullable Object storedForm(Map<?, ?> dict, @Nullable Object key, Rendering rendering) {
        Object plain = canonical(key, rendering);
        if (plain == null || plain instanceof String || dict.containsKey(plain)) {
            return plain;
        }
        for (Object existing : dict.keySet()) {
            if (Comparison.equal(existing, key, rendering)) {
                return existing;
            }
        }
        return key;
    }
}
