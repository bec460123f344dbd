package io.warmpath.prompt.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;

/** Growable UTF-8 text. Not thread-safe. */
public final class Utf8Buffer implements TextSink {
    /** The JDK's encoder is vectorised only up to the first non-ASCII character, so it is fed short runs. */
    private static final int RUN_CHARS = 512;

    private static final int MAX_BYTES_PER_CHAR = 3;

    private final CharsetEncoder encoder = UTF_8.newEncoder();
    private final CharBuffer run = CharBuffer.allocate(RUN_CHARS);
    private ByteBuffer bytes;
    private boolean wellFormed = true;

    public Utf8Buffer(int capacity) {
        bytes = ByteBuffer.allocate(capacity);
    }

    public byte[] array() {
        return bytes.array();
    }

    public int size() {
        return bytes.position();
    }

    /** False once a lone surrogate has been appended. It is stored as a question mark. */
    public boolean isWellFormed() {
        return wellFormed;
    }

    @Override
    public void clear() {
        bytes.clear();
        wellFormed = true;
    }

    @Override
    public void append(String text) {
        for (int from = 0, to; from < text.length(); from = to) {
            to = Math.min(text.length(), from + RUN_CHARS);
            if (to < text.length() && Character.isHighSurrogate(text.charAt(to - 1))) {
                to--;
            }
            text.getChars(from, to, run.array(), 0);
            run.limit(to - from).position(0);
            reserve((to - from) * MAX_BYTES_PER_CHAR);
            while (encoder.encode(run, bytes, true).isError()) {
                wellFormed = false;
                run.get();
                bytes.put((byte) '?');
            }
        }
    }

    void appendInt(int value) {
        reserve(Integer.BYTES);
        bytes.putInt(value);
    }

    @Override
    public String toString() {
        return new String(array(), 0, size(), UTF_8);
    }

    private void reserve(int count) {
        if (bytes.remaining() < count) {
            int capacity = Math.max(size() + count, bytes.capacity() + bytes.capacity() / 2);
            bytes = ByteBuffer.allocate(capacity).put(bytes.flip());
        }
    }
}
