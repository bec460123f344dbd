package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Rope;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One mention of a name. Its {@link Scope} binds it to a slot before the template is used. */
public final class Variable implements Expression, Target {
    private final String name;
    private int hops;
    private int slot;

    public Variable(String name) {
        this.name = name;
    }

    public String name() {
        return name;
    }

    void bind(int frameHops, int frameSlot) {
        hops = frameHops;
        slot = frameSlot;
    }

    @Override
    public @Nullable Object evaluate(Frame frame) {
        return Rope.flatten(evaluateLazily(frame), frame.rendering);
    }

    @Override
    public @Nullable Object evaluateLazily(Frame frame) {
        return frame.outer(hops).slots[slot];
    }

    @Override
    public void assign(Frame frame, @Nullable Object value) {
        frame.slots[slot] = value;
    }

    @Override
    public void forEachVariable(Consumer<Variable> action) {
        action.accept(this);
    }
}
