package io.warmpath.jinja.python;

import org.jspecify.annotations.Nullable;

/** One of Jinja's own objects, whose attributes a template can read. */
public interface HasAttributes {
    /** The result may be a {@link Rope}. */
    @Nullable
    Object attribute(String name, Undefined missing);
}
