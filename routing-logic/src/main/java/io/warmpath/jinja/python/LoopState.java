package io.warmpath.jinja.python;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The {@code loop} variable. Items of a filtered loop are drawn only when needed, as the filter may read variables. */
public final class LoopState implements Invocable, HasAttributes, Values.Sized, Printing.HasRepr {
    public interface Recursion {
        Object run(@Nullable Object items);
    }

    private static final Undefined NO_PREVIOUS = new Undefined("there is no previous item");
    private static final Undefined NO_NEXT = new Undefined("there is no next item");
    private static final Builtin CYCLE =
            new Builtin("cycle(*)", call -> self(call).cycle(call.arguments().positional()));
    private static final Builtin CHANGED =
            new Builtin("changed(*)", call -> self(call).changed(call));
    private static final Builtin RECURSE =
            new Builtin("loop(iterable)", call -> self(call).recurse(call.get(0)));

    private final List<?> items;
    private final BooleanSupplier drawOne;
    private final int depth;
    private final @Nullable Recursion recursion;
    private int index = -1;
    private @Nullable List<?> lastChanged;

    public LoopState(List<?> items, int depth, @Nullable Recursion recursion) {
        this.items = items;
        this.drawOne = () -> false;
        this.depth = depth;
        this.recursion = recursion;
    }

    public LoopState(Iterator<?> source, int depth, @Nullable Recursion recursion) {
        List<@Nullable Object> drawn = new ArrayList<>();
        this.items = drawn;
        this.drawOne = () -> {
            Limits.checkList(drawn.size());
            return source.hasNext() && drawn.add(source.next());
        };
        this.depth = depth;
        this.recursion = recursion;
    }

    public boolean advance() {
        boolean more = has(index + 1);
        if (more) {
            index++;
        }
        return more;
    }

    public @Nullable Object item() {
        return items.get(index);
    }

    @Override
    public int length() {
        has(Integer.MAX_VALUE);
        return items.size();
    }

    private boolean has(int position) {
        while (position >= items.size()) {
            if (!drawOne.getAsBoolean()) {
                return false;
            }
        }
        return true;
    }

    @Override
    public @Nullable Object attribute(String name, Undefined missing) {
        return switch (name) {
            case "index" -> index + 1L;
            case "index0" -> (long) index;
            case "revindex" -> (long) length() - index;
            case "revindex0" -> length() - index - 1L;
            case "first" -> index == 0;
            case "last" -> !has(index + 1);
            case "length" -> (long) length();
            case "depth" -> depth + 1L;
            case "depth0" -> (long) depth;
            case "previtem" -> index > 0 ? items.get(index - 1) : NO_PREVIOUS;
            case "nextitem" -> has(index + 1) ? items.get(index + 1) : NO_NEXT;
            case "cycle" -> new Builtin.Bound(CYCLE, this);
            case "changed" -> new Builtin.Bound(CHANGED, this);
            default -> missing;
        };
    }

    @Override
    public @Nullable Object invoke(Arguments arguments, Rendering rendering) {
        return RECURSE.apply(this, arguments, rendering);
    }

    private Object recurse(@Nullable Object nested) {
        if (recursion == null) {
            throw new TemplateException("only a loop marked 'recursive' can be called");
        }
        return recursion.run(nested);
    }

    private @Nullable Object cycle(List<?> choices) {
        if (choices.isEmpty()) {
            throw new TemplateException("loop.cycle needs something to cycle through");
        }
        return choices.get(index % choices.size());
    }

    private boolean changed(Call call) {
        List<?> previous = lastChanged;
        lastChanged = call.arguments().positional();
        return !Comparison.equal(previous, lastChanged, call.rendering());
    }

    private static LoopState self(Call call) {
        return (LoopState) Objects.requireNonNull(call.subject());
    }

    @Override
    public String toString() {
        return "<LoopContext " + (index + 1) + "/" + length() + ">";
    }
}
