package io.warmpath.prompt.tokenizer;

import java.util.Arrays;

/**
 * Classifies UTF-8 characters as the Hugging Face library does, whatever Unicode version this JDK has.
 *
 * <p>A character is described by one int: exactly one kind bit, any property bits, and its width in bytes. A malformed
 * byte is a character of kind {@link #OTHER}.
 */
final class CharClasses {
    static final int UPPER = 1;
    static final int LOWER = 2;
    static final int CASELESS = 4;
    static final int MARK = 8;
    static final int NUMBER = 16;
    /** White space other than {@link #NEWLINE}. */
    static final int BLANK = 32;

    static final int NEWLINE = 64;
    /** Punctuation and symbols. */
    static final int SIGN = 128;

    static final int OTHER = 256;
    /** A number to the library's Digits step, but too recent for its regular expressions. */
    static final int NEW_NUMBER = 512;

    /** Property: matches {@code \w}. */
    static final int WORD = 1024;
    /** Property: NFC may move or replace it, or join it to what precedes it. */
    static final int NFC_ACTIVE = 2048;
    /** Property: NFC may join what follows to it. */
    static final int NFC_BASE = 4096;

    /** Property: of the Han script. Most are letters, but there are signs, numbers and marks too. */
    static final int HAN = 8192;

    static final int LETTER = UPPER | LOWER | CASELESS;
    static final int SPACE = BLANK | NEWLINE;
    /** {@code [^\s\p{L}\p{N}]}. */
    static final int SYMBOL = MARK | SIGN | OTHER | NEW_NUMBER;

    private static final int WIDTH_SHIFT = 16;
    private static final char[] BITS = readTable();

    private CharClasses() {}

    /** The character that starts at {@code i}, or 0 at the end of the text. */
    static int at(byte[] text, int i, int to) {
        if (i >= to) {
            return 0;
        }
        int lead = text[i];
        return lead >= 0 ? BITS[lead] | 1 << WIDTH_SHIFT : multiByteAt(text, i, to);
    }

    static int width(int character) {
        return character >>> WIDTH_SHIFT;
    }

    /** The character that ends at {@code i}, or 0 at the start of the text. */
    static int before(byte[] text, int from, int i) {
        if (i <= from) {
            return 0;
        }
        int start = i - 1;
        while (start > from && start > i - 4 && isContinuation(text[start])) {
            start--;
        }
        int character = at(text, start, i);
        return start + width(character) == i ? character : OTHER | 1 << WIDTH_SHIFT;
    }

    /** The end of the run of characters that have any of {@code bits}. */
    static int skip(byte[] text, int from, int to, int bits) {
        int i = from;
        while (i < to) {
            int lead = text[i];
            if (lead >= 0) {
                if ((BITS[lead] & bits) == 0) {
                    break;
                }
                i++;
            } else if (isThreeBytes(text, i, to)) {
                // A step of constant width need not wait for the table.
                if ((BITS[threeByteCodePoint(text, i)] & bits) == 0) {
                    break;
                }
                i += 3;
            } else {
                int character = anyWidthAt(text, i, to);
                if ((character & bits) == 0) {
                    break;
                }
                i += width(character);
            }
        }
        return i;
    }

    /** The first character that has any of {@code bits}, which no ASCII character has, or {@code to}. */
    static int firstWide(byte[] text, int from, int to, int bits) {
        int i = from;
        while (i < to) {
            if (text[i] >= 0) {
                i = Words.endOfAscii(text, i, to);
            } else if (isThreeBytes(text, i, to) && (BITS[threeByteCodePoint(text, i)] & bits) == 0) {
                i += 3;
            } else {
                int character = anyWidthAt(text, i, to);
                if ((character & bits) != 0) {
                    break;
                }
                i += width(character);
            }
        }
        return i;
    }

    /** The code point of the {@code width} bytes at {@code i}. */
    static int codePoint(byte[] text, int i, int width) {
        int codePoint = width == 1 ? text[i] & 0xFF : text[i] & (0x7F >> width);
        for (int k = 1; k < width; k++) {
            codePoint = codePoint << 6 | (text[i + k] & 0x3F);
        }
        return codePoint;
    }

    /** Three bytes are tried first, as all of Chinese, Japanese and Korean has that many. */
    private static int multiByteAt(byte[] text, int i, int to) {
        return isThreeBytes(text, i, to)
                ? BITS[threeByteCodePoint(text, i)] | 3 << WIDTH_SHIFT
                : anyWidthAt(text, i, to);
    }

    private static boolean isThreeBytes(byte[] text, int i, int to) {
        return i < to - 3 && (Words.fourAt(text, i) & 0xC0C0F0) == 0x8080E0 && threeByteCodePoint(text, i) >= 0x80;
    }

    private static int threeByteCodePoint(byte[] text, int i) {
        int bytes = Words.fourAt(text, i);
        return (bytes & 0x0F) << 12 | (bytes >>> 2 & 0xFC0) | (bytes >>> 16 & 0x3F);
    }

    private static int anyWidthAt(byte[] text, int i, int to) {
        int width = Integer.numberOfLeadingZeros(~text[i] << 24);
        boolean wellFormed = width >= 2 && width <= 4 && width <= to - i;
        for (int k = 1; wellFormed && k < width; k++) {
            wellFormed = isContinuation(text[i + k]);
        }
        int codePoint = wellFormed ? codePoint(text, i, width) : 0;
        return codePoint >= 0x80 && codePoint < BITS.length
                ? BITS[codePoint] | width << WIDTH_SHIFT
                : OTHER | 1 << WIDTH_SHIFT;
    }

    private static boolean isContinuation(byte b) {
        return (b & 0xC0) == 0x80;
    }

    private static char[] readTable() {
        char[] table = new char[Character.MAX_CODE_POINT + 1];
        int runStart = 0;
        char runBits = 0;
        for (String[] row : Tables.rows("char-classes.txt")) {
            for (String run : row) {
                int colon = run.indexOf(':');
                int start = Integer.parseInt(run, 0, colon, 16);
                Arrays.fill(table, runStart, start, runBits);
                runStart = start;
                runBits = (char) Integer.parseInt(run, colon + 1, run.length(), 16);
            }
        }
        Arrays.fill(table, runStart, table.length, runBits);
        return table;
    }
}
