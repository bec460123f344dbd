package io.warmpath.prompt.tokenizer;

import java.util.Arrays;

/** A growable list of token ids. Not thread-safe. */
public final class TokenBuffer {
    private int[] ids;
    private int size;

    public TokenBuffer() {
        this(256);
    }

    public TokenBuffer(int capacity) {
        ids = new int[capacity];
    }

    /** The backing array, filled up to {@link #size()}. Adding may replace it. */
    public int[] array() {
        return ids;
    }

    public int size() {
        return size;
    }

    public void add(int id) {
        reserve(1)[size++] = id;
    }

    void addAll(int[] more) {
        System.arraycopy(more, 0, reserve(more.length), size, more.length);
        size += more.length;
    }

    /** The backing array, with room for {@code count} more ids. */
    int[] reserve(int count) {
        if (ids.length - size < count) {
            ids = Arrays.copyOf(ids, Math.max(size + count, 2 * ids.length));
        }
        return ids;
    }

    void setSize(int size) {
        this.size = size;
    }

    int[] copyFrom(int first) {
        return Arrays.copyOfRange(ids, first, size);
    }
}
