package io.warmpath.jinja.python;

import java.util.Locale;

/** Python's case mappings. They go a character at a time, as Java's take quadratic time when many characters expand. */
public final class LetterCase {
    private static final int SIGMA = 0x3a3;
    private static final int FINAL_SIGMA = 0x3c2;
    private static final int DOTTED_CAPITAL_I = 0x130;

    public enum Mapping {
        LOWER,
        UPPER,
        /** The first character in title case, the rest in lower. */
        CAPITALIZE,
        /** The same for every run of cased characters. */
        TITLE,
        SWAP
    }

    private LetterCase() {}

    public static String map(String text, Mapping mapping) {
        StringBuilder out = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            if (mapping == Mapping.UPPER || (mapping == Mapping.SWAP && Character.isLowerCase(c))) {
                appendUpper(out, c);
            } else if (mapping == Mapping.CAPITALIZE ? i == 0 : mapping == Mapping.TITLE && !followsCased(text, i)) {
                appendTitle(out, c);
            } else if (mapping == Mapping.SWAP && !Character.isUpperCase(c)) {
                out.appendCodePoint(c);
            } else if (c == DOTTED_CAPITAL_I) {
                out.append(Character.toString(c).toLowerCase(Locale.ROOT));
            } else {
                out.appendCodePoint(c == SIGMA && endsWord(text, i) ? FINAL_SIGMA : Character.toLowerCase(c));
            }
            i += Character.charCount(c);
        }
        return out.toString();
    }

    public static boolean isCased(int c) {
        return Character.isLowerCase(c) || Character.isUpperCase(c) || Character.isTitleCase(c);
    }

    private static void appendUpper(StringBuilder out, int c) {
        if (c < 0x80) {
            out.append((char) Character.toUpperCase(c));
        } else {
            out.append(Character.toString(c).toUpperCase(Locale.ROOT));
        }
    }

    private static void appendTitle(StringBuilder out, int c) {
        String upper = Character.toString(c).toUpperCase(Locale.ROOT);
        if (Strings.length(upper) > 1 && Character.toTitleCase(c) == c && !Character.isTitleCase(c)) {
            out.append(upper.charAt(0)).append(upper.substring(1).toLowerCase(Locale.ROOT));
        } else {
            out.appendCodePoint(Character.toTitleCase(c));
        }
    }

    private static boolean followsCased(String text, int offset) {
        return offset > 0 && isCased(text.codePointBefore(offset));
    }

    private static boolean endsWord(String text, int sigma) {
        int before = sigma;
        while (before > 0 && isIgnorable(text.charAt(before - 1))) {
            before--;
        }
        int after = sigma + 1;
        while (after < text.length() && isIgnorable(text.charAt(after))) {
            after++;
        }
        return followsCased(text, before) && (after == text.length() || !isCased(text.codePointAt(after)));
    }

    private static boolean isIgnorable(char c) {
        return switch (Character.getType(c)) {
            case Character.NON_SPACING_MARK,
                    Character.ENCLOSING_MARK,
                    Character.FORMAT,
                    Character.MODIFIER_LETTER,
                    Character.MODIFIER_SYMBOL -> true;
            default -> "'.:·‘’".indexOf(c) >= 0;
        };
    }
}
