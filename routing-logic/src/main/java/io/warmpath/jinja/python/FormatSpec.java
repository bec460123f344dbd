package io.warmpath.jinja.python;

import java.math.BigInteger;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How one field of either kind of format string is laid out.
 *
 * @param alignment {@code <}, {@code >}, {@code ^}, or {@code =} to pad between a sign and its digits
 * @param precision negative if none is given
 */
public record FormatSpec(
        String fill, char alignment, String plusSign, boolean alternate, int width, String grouping, int precision) {

    public static int size(String digits) {
        return digits.isEmpty() ? 0 : Numbers.index(NumberParsing.integer(digits, 10));
    }

    public static String character(@Nullable Object value) {
        if (Values.isText(value) && Strings.length(Values.text(value)) == 1) {
            return Values.text(value);
        } else if (!Character.isValidCodePoint(Numbers.index(value))) {
            throw new TemplateException("there is no character with that number");
        }
        return Character.toString(Numbers.index(value));
    }

    public String text(String text) {
        boolean cut = precision >= 0 && precision < Strings.length(text);
        return Strings.pad(
                cut ? text.substring(0, text.offsetByCodePoints(0, precision)) : text, width, fill, alignment);
    }

    public String integer(BigInteger value, char type) {
        int radix = type == 'd' ? 10 : type == 'o' ? 8 : type == 'b' ? 2 : 16;
        String digits =
                radix == 10 ? Printing.integer(value.abs()) : value.abs().toString(radix);
        return number(
                (value.signum() < 0 ? "-" : plusSign) + (alternate && radix != 10 ? "0" + type : ""),
                Strings.pad(type == 'X' ? digits.toUpperCase(Locale.ROOT) : digits, precision, "0", '>'),
                "",
                radix == 10 ? 3 : 4);
    }

    /** The types are those of {@link Floats#format}, and {@code %}. */
    public String floating(double value, char type) {
        int digits = precision < 0 ? 6 : precision;
        String text = type == '%'
                ? Floats.format(value * 100, 'f', digits, alternate) + "%"
                : type == 'r' && precision < 0
                        ? Floats.repr(Math.abs(value))
                        : Floats.format(value, type, digits, alternate);
        int whole = 0;
        while (whole < text.length() && Character.isDigit(text.charAt(whole))) {
            whole++;
        }
        return number(Floats.isNegative(value) ? "-" : plusSign, text.substring(0, whole), text.substring(whole), 3);
    }

    private String number(String prefix, String whole, String rest, int groupSize) {
        String digits = whole;
        if (!grouping.isEmpty() && !whole.isEmpty()) {
            // Zeros that pad a number are grouped like its digits.
            int wanted = alignment == '=' && fill.equals("0")
                    ? Limits.checkText(width) - prefix.length() - rest.length()
                    : 0;
            StringBuilder reversed = new StringBuilder();
            for (int i = 0; i < whole.length() || reversed.length() < wanted; i++) {
                reversed.append(i > 0 && i % groupSize == 0 ? grouping : "");
                reversed.append(i < whole.length() ? whole.charAt(whole.length() - 1 - i) : '0');
            }
            digits = reversed.reverse().toString();
        }
        return alignment == '='
                ? prefix + Strings.pad(digits + rest, width - prefix.length(), fill, '>')
                : Strings.pad(prefix + digits + rest, width, fill, alignment);
    }
}
