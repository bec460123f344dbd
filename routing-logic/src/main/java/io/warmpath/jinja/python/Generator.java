package io.warmpath.jinja.python;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What {@code map}, {@code select} and their like return. As in Python it is always true, has no length, can be read
 * once, and does no work, so raises no error, until it is read.
 */
public final class Generator implements Iterator<@Nullable Object> {
    public interface Test {
        boolean accepts(@Nullable Object item);
    }

    public interface Mapper {
        @Nullable
        Object apply(@Nullable Object item);
    }

    private final Supplier<Iterator<?>> opener;
    private final Rendering rendering;
    private final Test test;
    private final Mapper mapper;
    private @Nullable Iterator<?> source;
    private boolean ready;
    private @Nullable Object pending;

    private Generator(Supplier<Iterator<?>> opener, Rendering rendering, Test test, Mapper mapper) {
        this.opener = opener;
        this.rendering = rendering;
        this.test = test;
        this.mapper = mapper;
    }

    public static Generator of(Supplier<Iterator<?>> opener, Rendering rendering) {
        return mapping(opener, rendering, item -> item);
    }

    public static Generator filtering(Supplier<Iterator<?>> opener, Rendering rendering, Test test) {
        return new Generator(opener, rendering, test, item -> item);
    }

    public static Generator mapping(Supplier<Iterator<?>> opener, Rendering rendering, Mapper mapper) {
        return new Generator(opener, rendering, item -> true, mapper);
    }

    @Override
    public boolean hasNext() {
        if (source == null) {
            source = opener.get();
        }
        while (!ready && source.hasNext()) {
            rendering.spend(1);
            pending = source.next();
            ready = test.accepts(pending);
        }
        return ready;
    }

    @Override
    public @Nullable Object next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        ready = false;
        return mapper.apply(pending);
    }
}
