package io.warmpath.jinja.python;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Indexing, which gives undefined when it cannot be done, and slicing, which fails. */
public final class Subscripts {
    private static final Undefined MISSING = new Undefined("there is no such item");

    private Subscripts() {}

    public static @Nullable Object item(@Nullable Object owner, @Nullable Object key, Rendering rendering) {
        if (owner instanceof Undefined undefined) {
            throw undefined.failure();
        } else if (Values.isText(key)) {
            String name = Values.text(key);
            return owner instanceof Map<?, ?> dict && dict.containsKey(name)
                    ? dict.get(name)
                    : Rope.flatten(new MemberName(name).readLazily(owner, true), rendering);
        } else if (Numbers.isInteger(key) && owner instanceof List<?> list) {
            return element(list, Numbers.index(key));
        } else if (Numbers.isInteger(key) && Values.isText(owner)) {
            Object character = element(rendering.codePoints(Values.text(owner)), Numbers.index(key));
            return owner instanceof Markup && character instanceof String text ? new Markup(text) : character;
        } else if (owner instanceof Map<?, ?> dict && Dicts.isHashable(key, rendering)) {
            return Dicts.get(dict, key, MISSING, rendering);
        }
        return MISSING;
    }

    private static @Nullable Object element(List<?> list, int index) {
        int position = index < 0 ? index + list.size() : index;
        return position >= 0 && position < list.size() ? list.get(position) : MISSING;
    }

    public static Object slice(
            @Nullable Object owner,
            @Nullable Object start,
            @Nullable Object stop,
            @Nullable Object stride,
            Rendering rendering) {
        List<?> items = Values.isText(owner)
                ? rendering.codePoints(Values.text(owner))
                : owner instanceof List<?> list ? list : null;
        if (items == null) {
            throw Values.wrongType(owner, "something to slice");
        }
        int step = stride == null ? 1 : Numbers.index(stride);
        if (step == 0) {
            throw new TemplateException("the step of a slice cannot be zero");
        }
        int lowest = step > 0 ? 0 : -1;
        int highest = items.size() + lowest;
        int from = bound(start, items.size(), lowest, step > 0 ? lowest : highest);
        int to = bound(stop, items.size(), lowest, step > 0 ? highest : lowest);
        if (items instanceof Range range) {
            return range.slice(from, to, step);
        }
        if (items instanceof CodePoints characters) {
            String text = step == 1
                    ? rendering.spendOn(characters.substring(from, Math.max(from, to)))
                    : join(characters, from, to, step, rendering);
            return owner instanceof Markup ? new Markup(text) : text;
        }
        @Nullable Object[] picked = new Object[count(from, to, step)];
        // Copying references is much quicker than a step, and templates slice the messages once per message.
        rendering.spend(picked.length / 8);
        for (int i = 0; i < picked.length; i++) {
            picked[i] = items.get(from + i * step);
        }
        return owner instanceof Tuple ? Tuple.of(picked) : Arrays.asList(picked);
    }

    private static String join(CodePoints characters, int from, int to, int step, Rendering rendering) {
        int count = count(from, to, step);
        rendering.spend(count / 8);
        StringBuilder text = new StringBuilder(count);
        for (int i = 0; i < count; i++) {
            text.appendCodePoint(characters.text().codePointAt(characters.offset(from + i * step)));
        }
        return text.toString();
    }

    private static int count(int from, int to, long step) {
        return (int) Math.max(0, (to - from + step - Long.signum(step)) / step);
    }

    private static int bound(@Nullable Object given, int size, int lowest, int fallback) {
        if (given == null) {
            return fallback;
        }
        int index = Numbers.index(given);
        return index < 0 ? Math.max(index + size, lowest) : Math.min(index, size + lowest);
    }
}
