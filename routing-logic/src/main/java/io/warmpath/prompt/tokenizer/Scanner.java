package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.BLANK;
import static io.warmpath.prompt.tokenizer.CharClasses.LETTER;
import static io.warmpath.prompt.tokenizer.CharClasses.LOWER;
import static io.warmpath.prompt.tokenizer.CharClasses.NEWLINE;
import static io.warmpath.prompt.tokenizer.CharClasses.NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.SIGN;
import static io.warmpath.prompt.tokenizer.CharClasses.SPACE;
import static io.warmpath.prompt.tokenizer.CharClasses.UPPER;
import static io.warmpath.prompt.tokenizer.CharClasses.at;
import static io.warmpath.prompt.tokenizer.CharClasses.before;
import static io.warmpath.prompt.tokenizer.CharClasses.skip;
import static io.warmpath.prompt.tokenizer.CharClasses.width;

/** Cuts text into pre-tokens as one of the {@link SplitPatterns} does, in linear time. Holds their common clauses. */
abstract class Scanner {
    /** The end of the pre-token that starts at {@code from}, which is before {@code to}. */
    abstract int end(byte[] text, int from, int to);

    /** A byte that this scanner cannot tell from {@code b} in ASCII text without apostrophes; perhaps {@code b}. */
    int sampleFor(int b) {
        int character = b < 0x80 && b != '\'' ? at(new byte[] {(byte) b}, 0, 1) : 0;
        return switch (character & (LETTER | NUMBER | SPACE | SIGN)) {
            case UPPER, LOWER -> 'a';
            case NUMBER -> '0';
            case BLANK -> b == ' ' ? ' ' : '\t';
            case NEWLINE -> '\n';
            case SIGN -> '.';
            default -> b;
        };
    }

    /** {@link CharClasses#skip}, quicker for {@code bits} that include every letter. */
    static int letters(byte[] text, int from, int to, int bits) {
        int i = asciiLetters(text, from, to);
        return i < to && text[i] < 0 ? skip(text, i, to, bits) : i;
    }

    /** {@code [A-Za-z]*}. */
    static int asciiLetters(byte[] text, int from, int to) {
        int i = from;
        for (; i < to - 7; i += 8) {
            long word = Words.at(text, i);
            long lower = (word | 0x20 * Words.LOW_BITS) & ~Words.HIGH_BITS;
            long fromA = lower + (0x80 - 'a') * Words.LOW_BITS;
            long pastZ = lower + (0x7F - 'z') * Words.LOW_BITS;
            long others = (~fromA | pastZ | word) & Words.HIGH_BITS;
            if (others != 0) {
                return i + (Long.numberOfTrailingZeros(others) >>> 3);
            }
        }
        while (i < to && (text[i] | 0x20) >= 'a' && (text[i] | 0x20) <= 'z') {
            i++;
        }
        return i;
    }

    /** {@code ('s|'t|'re|'ve|'m|'ll|'d)?}. */
    static int contraction(byte[] text, int from, int to, boolean anyCase) {
        if (to - from < 2 || text[from] != '\'') {
            return from;
        }
        int fold = anyCase ? 0x20 : 0;
        int first = text[from + 1] | fold;
        if (first == 's' || first == 't' || first == 'm' || first == 'd') {
            return from + 2;
        }
        if (to - from < 3) {
            return from;
        }
        int second = text[from + 2] | fold;
        // U+017F, the long s, folds to "s".
        boolean longS = anyCase && text[from + 1] == (byte) 0xC5 && text[from + 2] == (byte) 0xBF;
        boolean twoLetters = ((first == 'r' || first == 'v') && second == 'e') || (first == 'l' && second == 'l');
        return longS || twoLetters ? from + 3 : from;
    }

    /** {@code \p{N}{0,max}}. */
    static int digits(byte[] text, int from, int to, int max) {
        int i = from;
        for (int count = 0; count < max; count++) {
            int character = at(text, i, to);
            if ((character & NUMBER) == 0) {
                break;
            }
            i += width(character);
        }
        return i;
    }

    /** {@code \s*[\r\n]+|\s+(?!\S)|\s+}. */
    static int whitespace(byte[] text, int from, int to) {
        int lineEnd = lastLineEnd(text, from, to);
        if (lineEnd > from) {
            return lineEnd;
        }
        int end = skip(text, from, to, BLANK);
        return end == to ? end : allButLast(text, from, end);
    }

    /** {@code (\s*[\r\n]+)?}. */
    static int lastLineEnd(byte[] text, int from, int to) {
        int lineEnd = from;
        while (true) {
            int i = skip(text, lineEnd, to, BLANK);
            if ((at(text, i, to) & NEWLINE) == 0) {
                return lineEnd;
            }
            lineEnd = i + 1;
        }
    }

    /** Leaves the last character of a run of white space to the next pre-token, unless it is the only one. */
    static int allButLast(byte[] text, int from, int end) {
        int last = end - (text[end - 1] >= 0 ? 1 : width(before(text, from, end)));
        return last > from ? last : end;
    }
}
