package io.warmpath.jinja.python;

import java.util.List;
import java.util.Map;

/** The evaluated arguments of a call. */
public record Arguments(List<?> positional, Map<String, ?> named) {
    public static final Arguments NONE = new Arguments(List.of(), Map.of());

    public Arguments skip(int count) {
        return new Arguments(positional.subList(count, positional.size()), named);
    }
}
