package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.BLANK;
import static io.warmpath.prompt.tokenizer.CharClasses.CASELESS;
import static io.warmpath.prompt.tokenizer.CharClasses.LETTER;
import static io.warmpath.prompt.tokenizer.CharClasses.LOWER;
import static io.warmpath.prompt.tokenizer.CharClasses.MARK;
import static io.warmpath.prompt.tokenizer.CharClasses.NEWLINE;
import static io.warmpath.prompt.tokenizer.CharClasses.NEW_NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.SPACE;
import static io.warmpath.prompt.tokenizer.CharClasses.SYMBOL;
import static io.warmpath.prompt.tokenizer.CharClasses.UPPER;
import static io.warmpath.prompt.tokenizer.CharClasses.at;
import static io.warmpath.prompt.tokenizer.CharClasses.before;
import static io.warmpath.prompt.tokenizer.CharClasses.skip;
import static io.warmpath.prompt.tokenizer.CharClasses.width;

/** Cuts text into pre-tokens as one of the {@link SplitPatterns} does, in linear time. Holds their common clauses. */
abstract class Scanner implements PreTokenFinder {
    /** The end of the pre-token that starts at {@code from}, which is before {@code to}. */
    abstract int end(byte[] text, int from, int to);

    /** Where pre-tokens start in the window's plain bytes. It must agree with {@link #end}. */
    abstract long starts(AsciiWindow window);

    @Override
    public final int scan(byte[] text, int from, int to, int[] bounds) {
        // No pre-token is empty, so those that start before this limit fit.
        int limit = from + Math.min(to - from, bounds.length - 1);
        AsciiWindow window = new AsciiWindow();
        int count = 0;
        bounds[0] = from;
        for (int start = from; start < limit; start = bounds[count]) {
            int lastToScan = start;
            if (start <= text.length - AsciiWindow.BYTES && (Words.at(text, start) & Words.HIGH_BITS) == 0) {
                window.read(text, start, limit - start);
                long starts = starts(window) & window.certain();
                count = appendBounds(starts, start, bounds, count);
                lastToScan += window.plainBytes() < AsciiWindow.BYTES ? window.plainBytes() : 0;
            }
            while (bounds[count] <= Math.min(lastToScan, limit - 1)) {
                bounds[count + 1] = end(text, bounds[count], to);
                count++;
            }
        }
        return count;
    }

    private static int appendBounds(long starts, int offset, int[] bounds, int count) {
        int last = count;
        for (long left = starts; left != 0; left &= left - 1) {
            bounds[++last] = offset + Long.numberOfTrailingZeros(left);
        }
        return last;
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

    /** {@code 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+}. */
    static final class Gpt2 extends Scanner {
        /** Characters that an earlier step has cut out, so that the pattern sees the text end at them. */
        private final int isolated;

        Gpt2(boolean isolatesDigits) {
            isolated = isolatesDigits ? NUMBER | NEW_NUMBER : 0;
        }

        @Override
        long starts(AsciiWindow window) {
            return window.startsOfRuns(isolated != 0);
        }

        @Override
        int end(byte[] text, int from, int to) {
            int start = text[from] == ' ' ? from + 1 : from;
            int first = at(text, start, to);
            if ((first & LETTER) != 0) {
                return letters(text, start, to, LETTER);
            }
            if ((first & isolated) != 0) {
                return start > from ? start : from + width(first);
            }
            if ((first & SYMBOL) != 0) {
                int end = contraction(text, from, to, false);
                return end > from ? end : skip(text, start + width(first), to, SYMBOL & ~isolated);
            }
            if ((first & NUMBER) != 0) {
                return skip(text, start, to, NUMBER);
            }
            int end = skip(text, start, to, SPACE);
            return end == to || (at(text, end, to) & isolated) != 0 ? end : allButLast(text, from, end);
        }
    }

    /** {@link SplitPatterns#LLAMA_3}, and Qwen's variants of it. */
    static final class Llama3 extends Scanner {
        private final int maxDigits;
        private final int letter;
        private final int symbol;

        Llama3(int maxDigits, boolean marksAreLetters) {
            this.maxDigits = maxDigits;
            letter = marksAreLetters ? LETTER | MARK : LETTER;
            symbol = SYMBOL & ~letter;
        }

        @Override
        long starts(AsciiWindow window) {
            return window.startsOfWords(maxDigits);
        }

        @Override
        int end(byte[] text, int from, int to) {
            int first = at(text, from, to);
            if ((first & letter) != 0) {
                return letters(text, from, to, letter);
            }
            if ((first & NUMBER) != 0) {
                return digits(text, from, to, maxDigits);
            }
            int next = from + width(first);
            int second = at(text, next, to);
            if ((second & letter) != 0 && (first & NEWLINE) == 0) {
                int end = contraction(text, from, to, true);
                return end > from ? end : letters(text, next, to, letter);
            }
            if ((first & symbol) != 0 || (text[from] == ' ' && (second & symbol) != 0)) {
                return skip(text, skip(text, next, to, symbol), to, NEWLINE);
            }
            return whitespace(text, from, to);
        }
    }

    /** {@link SplitPatterns#GPT_OSS}, which also cuts where the case changes, and Mistral's variant of it. */
    static final class GptOss extends Scanner {
        private static final int EITHER_CASE = CASELESS | MARK;

        private final int maxDigits;
        private final boolean keepsContractions;

        GptOss(int maxDigits, boolean keepsContractions) {
            this.maxDigits = maxDigits;
            this.keepsContractions = keepsContractions;
        }

        @Override
        int end(byte[] text, int from, int to) {
            int first = at(text, from, to);
            if ((first & (LETTER | MARK)) != 0) {
                return word(text, from, to);
            }
            if ((first & NUMBER) != 0) {
                return digits(text, from, to, maxDigits);
            }
            int next = from + width(first);
            int second = at(text, next, to);
            if ((second & (LETTER | MARK)) != 0 && (first & NEWLINE) == 0) {
                return word(text, next, to);
            }
            if ((first & SYMBOL) != 0 || (text[from] == ' ' && (second & SYMBOL) != 0)) {
                int end = skip(text, next, to, SYMBOL);
                while (end < to && (text[end] == '\n' || text[end] == '\r' || text[end] == '/')) {
                    end++;
                }
                return end;
            }
            return whitespace(text, from, to);
        }

        @Override
        long starts(AsciiWindow window) {
            return window.startsOfWordsAndPaths(maxDigits) | window.capitalsAfterLowerCase();
        }

        private int word(byte[] text, int from, int to) {
            int end = from;
            int afterEitherCase = from;
            int character = at(text, end, to);
            while ((character & (UPPER | EITHER_CASE)) != 0) {
                end += width(character);
                if ((character & EITHER_CASE) != 0) {
                    afterEitherCase = end;
                }
                character = at(text, end, to);
            }
            if ((character & LOWER) != 0) {
                end = skip(text, end, to, LOWER | EITHER_CASE);
            } else if (afterEitherCase > from) {
                // The pattern backtracks to the last character that can pass for lower case.
                end = afterEitherCase;
            }
            return keepsContractions ? contraction(text, end, to, true) : end;
        }
    }
}
