package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.LETTER;
import static io.warmpath.prompt.tokenizer.CharClasses.MARK;
import static io.warmpath.prompt.tokenizer.CharClasses.NEWLINE;
import static io.warmpath.prompt.tokenizer.CharClasses.NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.SYMBOL;
import static io.warmpath.prompt.tokenizer.CharClasses.at;
import static io.warmpath.prompt.tokenizer.CharClasses.skip;
import static io.warmpath.prompt.tokenizer.CharClasses.width;

/** {@link SplitPatterns#LLAMA_3}, and Qwen's variants of it. */
final class Llama3Scanner extends Scanner {
    private final int maxDigits;
    private final int letter;
    private final int symbol;

    Llama3Scanner(int maxDigits, boolean marksAreLetters) {
        this.maxDigits = maxDigits;
        letter = marksAreLetters ? LETTER | MARK : LETTER;
        symbol = SYMBOL & ~letter;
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
