package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.CASELESS;
import static io.warmpath.prompt.tokenizer.CharClasses.LETTER;
import static io.warmpath.prompt.tokenizer.CharClasses.LOWER;
import static io.warmpath.prompt.tokenizer.CharClasses.MARK;
import static io.warmpath.prompt.tokenizer.CharClasses.NEWLINE;
import static io.warmpath.prompt.tokenizer.CharClasses.NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.SYMBOL;
import static io.warmpath.prompt.tokenizer.CharClasses.UPPER;
import static io.warmpath.prompt.tokenizer.CharClasses.at;
import static io.warmpath.prompt.tokenizer.CharClasses.skip;
import static io.warmpath.prompt.tokenizer.CharClasses.width;

/** {@link SplitPatterns#GPT_OSS}, which also cuts where the case changes, and Mistral's variant of it. */
final class GptOssScanner extends Scanner {
    private static final int EITHER_CASE = CASELESS | MARK;

    private final int maxDigits;
    private final boolean keepsContractions;

    GptOssScanner(int maxDigits, boolean keepsContractions) {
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
    int sampleFor(int b) {
        if (b >= 'A' && b <= 'Z') {
            return 'A';
        }
        return b == '/' ? b : super.sampleFor(b);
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
