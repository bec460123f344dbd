package io.warmpath.prompt.json;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a JSON object's own values lie in its array.
 *
 * @param values of a repeated key, the last, which is the one that counts
 * @param end the offset of the closing brace
 */
public record Layout(Map<String, Span> values, int end) {
    /** A value, and its bytes' offsets. */
    public record Span(@Nullable Object value, int from, int to) {}
}
