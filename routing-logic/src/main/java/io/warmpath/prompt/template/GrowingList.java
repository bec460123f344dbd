package io.warmpath.prompt.template;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The sum of two lists. It is a prefix of a buffer that only grows, so {@code list = list + [item]}, which is how a
 * template has to append, does not copy the list.
 */
final class GrowingList extends AbstractList<@Nullable Object> {
    private final List<@Nullable Object> buffer;
    private final int size;

    private GrowingList(List<@Nullable Object> buffer) {
        this.buffer = buffer;
        this.size = buffer.size();
    }

    static List<?> concat(List<?> left, List<?> right, Rendering rendering) {
        Limits.checkList((long) left.size() + right.size());
        List<@Nullable Object> buffer;
        if (left instanceof GrowingList grown && grown.size == grown.buffer.size()) {
            buffer = grown.buffer;
        } else {
            rendering.spend(left.size());
            buffer = new ArrayList<>(left);
        }
        rendering.spend(right.size());
        buffer.addAll(right);
        return new GrowingList(buffer);
    }

    @Override
    public @Nullable Object get(int index) {
        return buffer.get(Objects.checkIndex(index, size));
    }

    @Override
    public int size() {
        return size;
    }
}
