package io.warmpath.jinja.python;

import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Python's {@code int} and {@code float} of a string. Both give null for text that is not a number. */
public final class NumberParsing {
    private static final String DIGITS = "\\d++(?:_\\d++)*+";
    private static final Pattern INTEGER = Pattern.compile("([-+]?)([0-9a-z]++(?:_[0-9a-z]++)*+)");
    private static final Pattern FLOAT = Pattern.compile(
            "[-+]?(?:" + DIGITS + "(?:\\.(?:" + DIGITS + ")?)?|\\." + DIGITS + ")(?:e[-+]?" + DIGITS + ")?");

    private NumberParsing() {}

    /** Base 0 takes the base from a prefix such as {@code 0x}. */
    public static @Nullable Number integer(String text, int base) {
        Matcher parts = INTEGER.matcher(normalize(text));
        if (!parts.matches()) {
            return null;
        }
        String digits = parts.group(2).replace("_", "");
        int prefixed = digits.startsWith("0x") ? 16 : digits.startsWith("0o") ? 8 : digits.startsWith("0b") ? 2 : 0;
        int radix = base != 0 ? base : prefixed != 0 ? prefixed : 10;
        if (digits.length() > Limits.INTEGER_DIGITS) {
            return null;
        }
        try {
            return Numbers.narrow(new BigInteger(parts.group(1) + digits.substring(radix == prefixed ? 2 : 0), radix));
        } catch (NumberFormatException e) {
            return null;
        }
    }

    public static @Nullable Double floating(String text) {
        String plain = normalize(text);
        return switch (plain) {
            case "inf", "+inf", "infinity", "+infinity" -> Double.valueOf(Double.POSITIVE_INFINITY);
            case "-inf", "-infinity" -> Double.valueOf(Double.NEGATIVE_INFINITY);
            case "nan", "+nan", "-nan" -> Double.valueOf(Double.NaN);
            default -> FLOAT.matcher(plain).matches() ? Double.valueOf(plain.replace("_", "")) : null;
        };
    }

    private static String normalize(String text) {
        StringBuilder plain = new StringBuilder();
        Strings.strip(text)
                .codePoints()
                .map(c -> Character.isDigit(c) ? '0' + Character.digit(c, 10) : c < 0x80 ? Character.toLowerCase(c) : c)
                .forEach(plain::appendCodePoint);
        return plain.toString();
    }
}
