package io.warmpath.jinja.python;

import java.util.AbstractList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Python's tuple: a list that prints in round brackets, can be a key, and never equals a list. */
public class Tuple extends AbstractList<@Nullable Object> {
    private final @Nullable Object[] items;

    private Tuple(@Nullable Object[] items) {
        this.items = items;
    }

    public static Tuple of(@Nullable Object... items) {
        return new Tuple(items);
    }

    @Override
    public @Nullable Object get(int index) {
        return items[index];
    }

    @Override
    public int size() {
        return items.length;
    }

    /** One result of {@code groupby}. */
    public static final class Group extends Tuple implements HasAttributes {
        public Group(@Nullable Object grouper, List<?> members) {
            super(new Object[] {grouper, members});
        }

        @Override
        public @Nullable Object attribute(String name, Undefined missing) {
            return name.equals("grouper") ? get(0) : name.equals("list") ? get(1) : missing;
        }
    }
}
