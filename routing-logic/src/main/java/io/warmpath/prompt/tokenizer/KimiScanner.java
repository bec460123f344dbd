package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.CASELESS;
import static io.warmpath.prompt.tokenizer.CharClasses.HAN;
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

/** {@link SplitPatterns#KIMI}: words as gpt-oss cuts them, but with each run of Han characters by itself. */
final class KimiScanner extends Scanner {
    private static final int EITHER_CASE = CASELESS | MARK;

    @Override
    int end(byte[] text, int from, int to) {
        int first = at(text, from, to);
        if ((first & HAN) != 0) {
            return skip(text, from, to, HAN);
        }
        if (isInWord(first, LETTER | MARK)) {
            return word(text, from, to);
        }
        if ((first & NUMBER) != 0) {
            return digits(text, from, to, 3);
        }
        int next = from + width(first);
        int second = at(text, next, to);
        if (isInWord(second, LETTER | MARK) && (first & NEWLINE) == 0) {
            return word(text, next, to);
        }
        if ((first & SYMBOL) != 0 || (text[from] == ' ' && (second & SYMBOL) != 0)) {
            return skip(text, skip(text, next, to, SYMBOL), to, NEWLINE);
        }
        return whitespace(text, from, to);
    }

    @Override
    long starts(AsciiWindow window) {
        return window.startsOfWords(3) | window.capitalsAfterLowerCase();
    }

    private static int word(byte[] text, int from, int to) {
        int end = from;
        int afterEitherCase = from;
        int character = at(text, end, to);
        for (; isInWord(character, UPPER | EITHER_CASE); character = at(text, end, to)) {
            end += width(character);
            if ((character & EITHER_CASE) != 0) {
                afterEitherCase = end;
            }
        }
        if ((character & LOWER) == 0 && afterEitherCase > from) {
            // The pattern backtracks to the last character that can pass for lower case.
            return contraction(text, afterEitherCase, to, true);
        }
        for (; isInWord(character, LOWER | EITHER_CASE); character = at(text, end, to)) {
            end += width(character);
        }
        return contraction(text, end, to, true);
    }

    private static boolean isInWord(int character, int kinds) {
        return (character & kinds) != 0 && (character & HAN) == 0;
    }
}
