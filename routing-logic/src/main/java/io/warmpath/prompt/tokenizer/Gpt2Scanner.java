package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.LETTER;
import static io.warmpath.prompt.tokenizer.CharClasses.NEW_NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.NUMBER;
import static io.warmpath.prompt.tokenizer.CharClasses.SPACE;
import static io.warmpath.prompt.tokenizer.CharClasses.SYMBOL;
import static io.warmpath.prompt.tokenizer.CharClasses.at;
import static io.warmpath.prompt.tokenizer.CharClasses.skip;
import static io.warmpath.prompt.tokenizer.CharClasses.width;

/** {@code 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+}. */
final class Gpt2Scanner extends Scanner {
    /** Characters that an earlier step has cut out, so that the pattern sees the text end at them. */
    private final int isolated;

    Gpt2Scanner(boolean isolatesDigits) {
        isolated = isolatesDigits ? NUMBER | NEW_NUMBER : 0;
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
