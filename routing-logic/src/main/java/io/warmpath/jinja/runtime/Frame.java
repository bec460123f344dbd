package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Rendering;
import org.jspecify.annotations.Nullable;

/** The variables of one run of the template, of a macro or of a recursive loop. */
public final class Frame {
    public final @Nullable Object[] slots;
    public final Rendering rendering;
    private final Frame enclosing;

    public Frame(int size, Rendering rendering) {
        this.slots = new Object[size];
        this.rendering = rendering;
        this.enclosing = this;
    }

    public Frame(int size, Frame enclosing) {
        this.slots = new Object[size];
        this.rendering = enclosing.rendering;
        this.enclosing = enclosing;
    }

    /** The frame of the definition that encloses this one {@code hops} levels out in the source. */
    Frame outer(int hops) {
        Frame frame = this;
        for (int i = 0; i < hops; i++) {
            frame = frame.enclosing;
        }
        return frame;
    }
}
