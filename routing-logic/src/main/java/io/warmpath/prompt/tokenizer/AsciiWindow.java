package io.warmpath.prompt.tokenizer;

/**
 * Finds where pre-tokens start in 64 bytes of ASCII at once. Pre-tokens of source code average three bytes, so a scanner
 * that branches on each byte spends most of its time on wrong guesses. Not thread-safe.
 *
 * <p>Each kind of character is a mask, in which bit {@code i} stands for byte {@code i}. A pre-token starts at byte 0.
 */
final class AsciiWindow {
    static final int BYTES = Long.SIZE;

    // A kind has four bits: two for its group, and two for its place in the group. Kind 0 is left to the scanner.
    private static final int DIGIT = 0b0001;
    private static final int LOWER = 0b0100;
    private static final int UPPER = 0b0101;
    private static final int SPACE = 0b1000;
    private static final int TAB = 0b1001;
    private static final int NEWLINE = 0b1010;
    private static final int SIGN = 0b1100;
    private static final int SLASH = 0b1101;
    private static final int APOSTROPHE = 0b1110;

    /** Each byte's kind, with its bits 16 apart, so that 16 bytes add up to a part of four masks. */
    private static final long[] SPREAD_KINDS = spreadKinds();

    private long letters;
    private long capitals;
    private long digits;
    private long white;
    private long spaces;
    private long newlines;
    private long signs;
    private long slashes;
    private int plainBytes;

    /** Reads {@link #BYTES} bytes, of which the first {@code length} are text. */
    void read(byte[] text, int at, int length) {
        long a = sixteenKinds(text, at);
        long b = sixteenKinds(text, at + 16);
        long c = sixteenKinds(text, at + 32);
        long d = sixteenKinds(text, at + 48);
        long bit0 = join(a, b, c, d, 0);
        long bit1 = join(a, b, c, d, 16);
        long bit2 = join(a, b, c, d, 32);
        long bit3 = join(a, b, c, d, 48);

        letters = ~bit3 & bit2;
        capitals = letters & bit0;
        digits = ~bit3 & ~bit2 & bit0;
        white = bit3 & ~bit2;
        spaces = white & ~bit1 & ~bit0;
        newlines = white & bit1;
        signs = bit3 & bit2;
        slashes = signs & bit0;
        long possibleContractions = signs & bit1 & ~before(digits | white | signs);
        plainBytes = Math.min(length, Long.numberOfTrailingZeros(~(bit3 | bit2 | bit0) | possibleContractions));
    }

    /** How many bytes come before the first that only the scanner understands. */
    int plainBytes() {
        return plainBytes;
    }

    /** Where the starts found are certain: after byte 0, and up to the last plain byte that is not white space. */
    long certain() {
        long visible = plainBytes == 0 ? 0 : ~white & (-1L >>> -plainBytes);
        return (-1L >>> Long.numberOfLeadingZeros(visible | 1)) & ~1L;
    }

    /** GPT-2's pattern: runs of one kind, each of which takes a space before it. */
    long startsOfRuns(boolean isolatesDigits) {
        long isolated = isolatesDigits ? digits : 0;
        long runs = firsts(letters) | firsts(digits) | firsts(signs);
        return (runs & ~after(spaces)) | isolated | firsts(white) | (white & before(~white & ~isolated));
    }

    /** The pattern of Llama 3, in which a word takes any one character before it, and signs take the newlines after them. */
    long startsOfWords(int maxDigits) {
        return startsOfWords(maxDigits, newlines, 0);
    }

    /** As {@link #startsOfWords}, where signs take slashes after those newlines too. */
    long startsOfWordsAndPaths(int maxDigits) {
        return startsOfWords(maxDigits, newlines | slashes, 0);
    }

    /** As {@link #startsOfWords}, where numbers are cut out first, so white space before one stays whole. */
    long startsOfWordsBetweenNumbers(int maxDigits) {
        return startsOfWords(maxDigits, newlines, digits);
    }

    long capitalsAfterLowerCase() {
        return capitals & after(letters & ~capitals);
    }

    private long startsOfWords(int maxDigits, long takenBySigns, long isolated) {
        long newlinesAfterSigns = newlines & after(signs);
        // The carry runs through each stretch that starts at one of those newlines.
        long taken = (((takenBySigns + newlinesAfterSigns) ^ takenBySigns) | newlinesAfterSigns) & takenBySigns;
        long blanks = white & ~newlines;
        long signStarts = firsts(signs & ~taken) & ~after(spaces);

        long blanksBeforeNewlines = 0;
        for (long found = blanks & before(newlines); found != 0; found = blanks & before(found)) {
            blanksBeforeNewlines |= found;
        }
        return signStarts
                | (firsts(letters) & ~after(blanks | signStarts))
                | numberStarts(maxDigits)
                | firsts(white & ~taken)
                | (blanks & after(newlines) & ~blanksBeforeNewlines)
                | (blanks & before(~white & ~isolated));
    }

    private long numberStarts(int maxDigits) {
        if (maxDigits == 1) {
            return digits;
        }
        long afterFullNumber = digits;
        for (int back = 1; back < maxDigits; back++) {
            afterFullNumber &= digits << back;
        }
        long starts = 0;
        for (long found = firsts(digits); found != 0; found = (found << maxDigits) & afterFullNumber) {
            starts |= found;
        }
        return starts;
    }

    private static long after(long mask) {
        return mask << 1;
    }

    private static long before(long mask) {
        return mask >>> 1;
    }

    private static long firsts(long mask) {
        return mask & ~after(mask);
    }

    private static long join(long a, long b, long c, long d, int shift) {
        return (a >>> shift & 0xFFFF) | (b >>> shift & 0xFFFF) << 16 | (c >>> shift & 0xFFFF) << 32 | d >>> shift << 48;
    }

    private static long sixteenKinds(byte[] text, int at) {
        return fourKinds(text, at + 12) << 12
                | fourKinds(text, at)
                | fourKinds(text, at + 4) << 4
                | fourKinds(text, at + 8) << 8;
    }

    private static long fourKinds(byte[] text, int at) {
        return 8 * SPREAD_KINDS[text[at + 3] & 0xFF]
                + SPREAD_KINDS[text[at] & 0xFF]
                + 2 * SPREAD_KINDS[text[at + 1] & 0xFF]
                + 4 * SPREAD_KINDS[text[at + 2] & 0xFF];
    }

    private static long[] spreadKinds() {
        long[] kinds = new long[256];
        for (char c = 0; c < 0x7F; c++) {
            for (int bit = 0; bit < 4; bit++) {
                kinds[c] |= (kindOf(c) >> bit & 1L) << (16 * bit);
            }
        }
        return kinds;
    }

    private static int kindOf(char c) {
        if (Character.isLetter(c)) {
            return Character.isUpperCase(c) ? UPPER : LOWER;
        } else if (Character.isDigit(c)) {
            return DIGIT;
        }
        return switch (c) {
            case ' ' -> SPACE;
            case '\t' -> TAB;
            case '\r', '\n' -> NEWLINE;
            case '/' -> SLASH;
            case '\'' -> APOSTROPHE;
            default -> c > ' ' ? SIGN : 0;
        };
    }
}
