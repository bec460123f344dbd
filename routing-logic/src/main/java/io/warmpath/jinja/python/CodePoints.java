package io.warmpath.jinja.python;

import java.util.AbstractList;
import org.jspecify.annotations.Nullable;

/** A text addressed as Python addresses it: by code point, where Java counts UTF-16 units. */
public final class CodePoints extends AbstractList<String> {
    private final String text;
    private final int size;
    private int @Nullable [] offsets;

    CodePoints(String text) {
        this.text = text;
        this.size = Strings.length(text);
    }

    public String text() {
        return text;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public String get(int index) {
        return substring(index, index + 1);
    }

    public String substring(int from, int to) {
        return text.substring(offset(from), offset(to));
    }

    public int offset(int index) {
        if (size == text.length() || index == 0) {
            return index;
        }
        if (index == size) {
            return text.length();
        }
        if (offsets == null) {
            offsets = new int[size];
            for (int i = 1; i < size; i++) {
                offsets[i] = offsets[i - 1] + Character.charCount(text.codePointAt(offsets[i - 1]));
            }
        }
        return offsets[index];
    }
}
