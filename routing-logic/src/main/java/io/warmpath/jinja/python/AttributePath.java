package io.warmpath.jinja.python;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A filter's {@code attribute} argument: a key, or keys joined by dots, such as {@code function.name}. */
final class AttributePath implements Generator.Mapper {
    private final List<@Nullable Object> steps = new ArrayList<>();
    private final @Nullable Object fallback;
    private final Rendering rendering;

    /** A path of None leads to the item itself. The fallback, unless None, stands in for whatever is undefined. */
    AttributePath(@Nullable Object path, @Nullable Object fallback, Rendering rendering) {
        this.fallback = fallback;
        this.rendering = rendering;
        if (Values.isText(path)) {
            for (String part : Strings.split(Values.text(path), ".", -1)) {
                steps.add(key(part) instanceof String name ? new MemberName(name) : key(part));
            }
        } else if (path != null) {
            steps.add(path);
        }
    }

    /** Digits mean an index. */
    static @Nullable Object key(String part) {
        return !part.isEmpty() && part.chars().allMatch(Character::isDigit) ? NumberParsing.integer(part, 10) : part;
    }

    @Override
    public @Nullable Object apply(@Nullable Object item) {
        rendering.spend(steps.size());
        Object value = item;
        for (Object step : steps) {
            value = step instanceof MemberName name
                    ? Rope.flatten(name.readLazily(value, true), rendering)
                    : Subscripts.item(value, step, rendering);
            if (fallback != null && value instanceof Undefined) {
                value = fallback;
            }
        }
        return value;
    }
}
