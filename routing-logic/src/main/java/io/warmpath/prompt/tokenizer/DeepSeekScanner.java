package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.BLANK;
import static io.warmpath.prompt.tokenizer.CharClasses.LETTER;
import static io.warmpath.prompt.tokenizer.CharClasses.MARK;
import static io.warmpath.prompt.tokenizer.CharClasses.NEWLINE;
import static io.warmpath.prompt.tokenizer.CharClasses.NEW_NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.OTHER;
import static io.warmpath.prompt.tokenizer.CharClasses.SIGN;
import static io.warmpath.prompt.tokenizer.CharClasses.SPACE;
import static io.warmpath.prompt.tokenizer.CharClasses.at;
import static io.warmpath.prompt.tokenizer.CharClasses.codePoint;
import static io.warmpath.prompt.tokenizer.CharClasses.skip;
import static io.warmpath.prompt.tokenizer.CharClasses.width;

/**
 * The three steps of {@link SplitPatterns#DEEPSEEK} in one pass. The first two cut out numbers and runs of Chinese and
 * Japanese, so the third sees the text end at a number and wherever such a run starts or stops.
 */
final class DeepSeekScanner extends Scanner {
    private static final int WORD_PART = LETTER | MARK;
    private static final int UNMATCHED = OTHER | NEW_NUMBER;

    @Override
    long starts(AsciiWindow window) {
        return window.startsOfWordsBetweenNumbers(3);
    }

    @Override
    int end(byte[] text, int from, int to) {
        int first = at(text, from, to);
        if ((first & NUMBER) != 0) {
            return digits(text, from, to, 3);
        }
        boolean cjk = isCjk(text, from, first);
        if ((first & WORD_PART) != 0) {
            return word(text, from, to, cjk);
        }
        int next = from + width(first);
        if ((first & SIGN) != 0) {
            int end = text[from] >= 0 ? asciiLetters(text, next, to) : next;
            return end > next ? end : signs(text, next, to, cjk);
        }
        int second = visibleAt(text, next, to, cjk);
        if ((second & WORD_PART) != 0 && (first & NEWLINE) == 0) {
            return word(text, next, to, cjk);
        }
        if (text[from] == ' ' && (second & SIGN) != 0) {
            return signs(text, next, to, cjk);
        }
        return (first & SPACE) != 0 ? spaces(text, from, to) : unmatched(text, next, to, cjk);
    }

    private static int word(byte[] text, int from, int to, boolean cjk) {
        int i = cjk ? from : asciiLetters(text, from, to);
        return i < to && text[i] < 0 ? skipVisible(text, i, to, WORD_PART, cjk) : i;
    }

    private static int signs(byte[] text, int from, int to, boolean cjk) {
        int end = skipVisible(text, from, to, SIGN, cjk);
        return cjk ? end : skip(text, end, to, NEWLINE);
    }

    private static int spaces(byte[] text, int from, int to) {
        int lineEnd = lastLineEnd(text, from, to);
        if (lineEnd > from) {
            return lineEnd;
        }
        int end = skip(text, from, to, BLANK);
        return visibleAt(text, end, to, false) == 0 ? end : allButLast(text, from, end);
    }

    /** Characters that no clause matches stay together, except a last one that can lead a word. */
    private static int unmatched(byte[] text, int from, int to, boolean cjk) {
        int end = skipVisible(text, from, to, UNMATCHED, cjk);
        boolean leadsWord = (visibleAt(text, end, to, cjk) & WORD_PART) != 0;
        return leadsWord ? end - width(CharClasses.before(text, from, end)) : end;
    }

    private static int skipVisible(byte[] text, int from, int to, int bits, boolean cjk) {
        int i = from;
        for (int c = visibleAt(text, i, to, cjk); (c & bits) != 0; c = visibleAt(text, i, to, cjk)) {
            i += width(c);
        }
        return i;
    }

    private static int visibleAt(byte[] text, int i, int to, boolean cjk) {
        int character = at(text, i, to);
        return (character & NUMBER) != 0 || isCjk(text, i, character) != cjk ? 0 : character;
    }

    private static boolean isCjk(byte[] text, int i, int character) {
        if (width(character) != 3) {
            return false;
        }
        int codePoint = codePoint(text, i, 3);
        return (codePoint >= 0x4E00 && codePoint <= 0x9FA5) || (codePoint >= 0x3040 && codePoint <= 0x30FF);
    }
}
