package io.warmpath.jinja.python;

import java.util.AbstractCollection;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a dict's {@code keys}, {@code values} and {@code items} return: sized and iterable, but not indexable. */
public final class DictView extends AbstractCollection<@Nullable Object> {
    public enum Part {
        KEYS,
        VALUES,
        ITEMS
    }

    private final Map<?, ?> dict;
    private final Part part;

    public DictView(Map<?, ?> dict, Part part) {
        this.dict = dict;
        this.part = part;
    }

    Map<?, ?> dict() {
        return dict;
    }

    Part part() {
        return part;
    }

    /** Keys and items compare as sets. Values compare by identity. */
    boolean isSetLike() {
        return part != Part.VALUES;
    }

    @Override
    public int size() {
        return dict.size();
    }

    @Override
    public Iterator<@Nullable Object> iterator() {
        Iterator<? extends Map.Entry<?, ?>> entries = dict.entrySet().iterator();
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return entries.hasNext();
            }

            @Override
            public @Nullable Object next() {
                Map.Entry<?, ?> entry = entries.next();
                return switch (part) {
                    case KEYS -> entry.getKey();
                    case VALUES -> entry.getValue();
                    case ITEMS -> Tuple.of(entry.getKey(), entry.getValue());
                };
            }
        };
    }
}
