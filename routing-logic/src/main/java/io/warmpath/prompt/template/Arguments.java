package io.warmpath.prompt.template;

import java.util.List;
import java.util.Map;

/** The evaluated arguments of a call. */
record Arguments(List<?> positional, Map<String, ?> named) {
    static final Arguments NONE = new Arguments(List.of(), Map.of());

    Arguments skip(int count) {
        return new Arguments(positional.subList(count, positional.size()), named);
    }
}
