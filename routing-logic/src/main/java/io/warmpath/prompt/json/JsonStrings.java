package io.warmpath.prompt.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * Decodes the strings of one JSON document.
 *
 * <p>Nearly all of a request's bytes are in strings, so this loop is the cost of parsing. It copies
 * eight bytes at a time and looks at single bytes only at a quote, a backslash or a control character.
 */
final class JsonStrings {
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final int REUSED_BYTES = 1 << 18;
    private static final ThreadLocal<byte[]> REUSED = ThreadLocal.withInitial(() -> new byte[REUSED_BYTES]);
    private static final byte[] UNESCAPED = new byte[256];

    static {
        for (int i = 0; i < 8; i++) {
            UNESCAPED["\"\\/bfnrt".charAt(i)] = (byte) "\"\\/\b\f\n\r\t".charAt(i);
        }
    }

    private final byte[] in;
    private final int start;
    private final int end;
    private byte[] decoded = REUSED.get();
    private int decodedLength;
    private int position;
    /** The union of the current string's bytes, and perhaps of a few after it. Without a high bit it is ASCII. */
    private long bitsSeen;

    JsonStrings(byte[] in, int start, int end) {
        this.in = in;
        this.start = start;
        this.end = end;
    }

    /** The offset after the closing quote of the string last read. */
    int position() {
        return position;
    }

    /** Reads the string whose first character is at {@code from}. Escaped lone surrogates are kept. */
    String read(int from) throws JsonException {
        position = from;
        decodedLength = 0;
        bitsSeen = 0;
        StringBuilder upToLoneSurrogate = null;
        while (true) {
            copyPlainRun();
            if (decoded.length - decodedLength < Long.BYTES) {
                decoded = Arrays.copyOf(decoded, decodedLength + end - position + Long.BYTES);
            }
            int next = nextByte();
            if (next == '"') {
                String text = takeDecoded();
                return upToLoneSurrogate == null
                        ? text
                        : upToLoneSurrogate.append(text).toString();
            } else if (next < ' ') {
                throw fault("a control character in a string");
            } else if (next != '\\') {
                decoded[decodedLength++] = (byte) next;
                bitsSeen |= next;
                continue;
            }
            int codePoint = readEscape();
            if (codePoint < Character.MIN_SURROGATE || codePoint > Character.MAX_SURROGATE) {
                append(codePoint);
            } else {
                upToLoneSurrogate = upToLoneSurrogate == null ? new StringBuilder() : upToLoneSurrogate;
                upToLoneSurrogate.append(takeDecoded()).append((char) codePoint);
            }
        }
    }

    /** Copies ordinary bytes and one-letter escapes, stopping at anything else or near either array's end. */
    private void copyPlainRun() {
        byte[] source = in;
        byte[] target = decoded;
        int from = position;
        int to = decodedLength;
        long seen = 0;
        // Unescaping never lengthens, so one bound covers both arrays.
        int stop = from + Math.min(end - from, target.length - to) - Long.BYTES;
        while (from < stop) {
            long word = (long) WORD.get(source, from);
            WORD.set(target, to, word);
            seen |= word;
            // Flipping bit 1 makes a quote the character after the controls. The lowest flag is exact.
            long special = (((word ^ ONES * 2) - ONES * 0x21) | ((word ^ ONES * '\\') - ONES)) & ~word & HIGH_BITS;
            if (special == 0) {
                from += Long.BYTES;
                to += Long.BYTES;
                continue;
            }
            int plain = Long.numberOfTrailingZeros(special) >>> 3;
            from += plain;
            to += plain;
            byte unescaped = UNESCAPED[source[from + 1] & 0xFF];
            if (source[from] != '\\' || unescaped == 0) {
                break;
            }
            target[to++] = unescaped;
            from += 2;
        }
        position = from;
        decodedLength = to;
        bitsSeen |= seen;
    }

    private int readEscape() throws JsonException {
        int letter = nextByte();
        if (letter != 'u') {
            if (UNESCAPED[letter] == 0) {
                throw fault("an unknown escape");
            }
            return UNESCAPED[letter];
        }
        char unit = readHex();
        if (Character.isHighSurrogate(unit) && position + 1 < end && in[position] == '\\' && in[position + 1] == 'u') {
            position += 2;
            char low = readHex();
            if (Character.isLowSurrogate(low)) {
                return Character.toCodePoint(unit, low);
            }
            position -= 6;
        }
        return unit;
    }

    private char readHex() throws JsonException {
        int unit = 0;
        for (int i = 0; i < 4; i++) {
            int digit = nextByte();
            if (!HexFormat.isHexDigit(digit)) {
                throw fault("an escape without four hexadecimal digits");
            }
            unit = unit << 4 | HexFormat.fromHexDigit(digit);
        }
        return (char) unit;
    }

    private void append(int codePoint) {
        if (codePoint < 0x80) {
            decoded[decodedLength++] = (byte) codePoint;
            return;
        }
        bitsSeen = HIGH_BITS;
        int trailing = codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
        decoded[decodedLength++] = (byte) ((0xFF80 >> trailing) | (codePoint >> (6 * trailing)));
        for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
            decoded[decodedLength++] = (byte) (0x80 | ((codePoint >> shift) & 0x3F));
        }
    }

    private String takeDecoded() throws JsonException {
        if (decodedLength == 0) {
            return "";
        }
        int length = decodedLength;
        decodedLength = 0;
        try {
            return (bitsSeen & HIGH_BITS) == 0
                    ? new String(decoded, 0, length, ISO_8859_1)
                    : UTF_8.newDecoder()
                            .decode(ByteBuffer.wrap(decoded, 0, length))
                            .toString();
        } catch (CharacterCodingException e) {
            throw fault("a string that is not UTF-8");
        }
    }

    private int nextByte() throws JsonException {
        if (position == end) {
            throw fault("a string that never ends");
        }
        return in[position++] & 0xFF;
    }

    private JsonException fault(String what) {
        return new JsonException("not UTF-8 JSON at byte " + (position - start) + ": " + what, false);
    }
}
