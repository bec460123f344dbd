package io.warmpath.prompt.template;

import org.jspecify.annotations.Nullable;

/** The variables of one run of the template, of a macro or of a recursive loop. */
final class Frame {
    final @Nullable Object[] slots;
    final Rendering rendering;
    private final Frame enclosing;

    Frame(int size, Rendering rendering) {
        this.slots = new Object[size];
        this.rendering = rendering;
        this.enclosing = this;
    }

    Frame(int size, Frame enclosing) {
        this.slots = new Object[size];
        this.rendering = enclosing.rendering;
        this.enclosing = enclosing;
    }

    /** The frame that many definitions further out in the source. */
    Frame outer(int hops) {
        Frame frame = this;
        for (int i = 0; i < hops; i++) {
            frame = frame.enclosing;
        }
        return frame;
    }
}
