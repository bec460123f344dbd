package io.warmpath.jinja.python;

import java.util.HexFormat;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Python's backslash escapes. */
public final class Escapes {
    private static final String LETTERS = "\\'\"abfnrtv";
    private static final String MEANINGS = "\\'\"\007\b\f\n\r\t\013";
    private static final Pattern ESCAPE = Pattern.compile(
            "(?s)\\\\(?:([0-7]{1,3})|(x\\p{XDigit}{2}|u\\p{XDigit}{4}|U\\p{XDigit}{8})|N\\{([^}]+)}|(.))");

    private Escapes() {}

    /** The value of a string literal's body. */
    public static String decode(String literal) {
        try {
            return ESCAPE.matcher(literal).replaceAll(escape -> Matcher.quoteReplacement(meaning(escape)));
        } catch (IllegalArgumentException e) {
            throw new TemplateException("a string escapes a character that does not exist");
        }
    }

    /** How {@code repr} writes a character that it cannot print. */
    static String numeric(int codePoint) {
        HexFormat hex = HexFormat.of();
        return codePoint < 0x100
                ? "\\x" + hex.toHexDigits((byte) codePoint)
                : codePoint < 0x10000 ? "\\u" + hex.toHexDigits((char) codePoint) : "\\U" + hex.toHexDigits(codePoint);
    }

    private static String meaning(MatchResult escape) {
        if (escape.group(1) != null) {
            return Character.toString(Integer.parseInt(escape.group(1), 8));
        }
        if (escape.group(2) != null) {
            return Character.toString(Integer.parseInt(escape.group(2).substring(1), 16));
        }
        if (escape.group(3) != null) {
            return Character.toString(Character.codePointOf(escape.group(3)));
        }
        int letter = escape.group(4).codePointAt(0);
        if ("xuUN".indexOf(letter) >= 0) {
            throw new TemplateException("a string has an incomplete " + escape.group() + " escape");
        }
        int known = LETTERS.indexOf(letter);
        if (known >= 0) {
            return MEANINGS.substring(known, known + 1);
        }
        // Jinja escapes non-ASCII characters before decoding, so a backslash in front leaves them escaped.
        return letter == '\n' ? "" : letter > 0x7f ? numeric(letter) : escape.group();
    }
}
