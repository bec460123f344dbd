package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Arguments;
import io.warmpath.jinja.python.Dicts;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.python.Values;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The arguments of a call as written, including {@code *sequence} and {@code **dict}. */
public record ArgumentList(
        List<Expression> positional,
        Map<String, Expression> named,
        @Nullable Expression morePositional,
        @Nullable Expression moreNamed) {

    public static final ArgumentList EMPTY = new ArgumentList(List.of(), Map.of(), null, null);

    public ArgumentList with(String name, Expression value) {
        Map<String, Expression> extended = new LinkedHashMap<>(named);
        extended.put(name, value);
        return new ArgumentList(positional, extended, morePositional, moreNamed);
    }

    /** With {@code lazily}, positional arguments may be ropes. */
    Arguments evaluate(Frame frame, boolean lazily) {
        if (positional.isEmpty() && named.isEmpty() && morePositional == null && moreNamed == null) {
            return Arguments.NONE;
        }
        List<@Nullable Object> values = new ArrayList<>(positional.size());
        for (int i = 0; i < positional.size(); i++) {
            Expression argument = positional.get(i);
            values.add(lazily ? argument.evaluateLazily(frame) : argument.evaluate(frame));
        }
        if (morePositional != null) {
            values.addAll(Values.list(morePositional.evaluate(frame), frame.rendering));
        }
        return new Arguments(values, named.isEmpty() && moreNamed == null ? Map.of() : evaluateNamed(frame));
    }

    private Map<String, ?> evaluateNamed(Frame frame) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        named.forEach((name, value) -> values.put(name, value.evaluate(frame)));
        if (moreNamed != null) {
            Map<?, ?> more = Dicts.require(moreNamed.evaluate(frame));
            frame.rendering.spend(more.size());
            more.forEach((key, value) -> {
                String name = Values.text(key);
                if (values.containsKey(name)) {
                    throw new TemplateException("argument '" + name + "' is given twice");
                }
                values.put(name, value);
            });
        }
        return values;
    }
}
