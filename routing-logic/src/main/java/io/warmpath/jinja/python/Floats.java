package io.warmpath.jinja.python;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;

/** Floats as Python writes them. */
public final class Floats {
    private static final int REPR_PLAIN_DIGITS = 16;
    /** Any decimal this short survives the trip through a normal double. */
    private static final int SAFE_DIGITS = 15;

    private static final int MAX_PRECISION = 2000;

    private Floats() {}

    /** The shortest digits that read back as the same number. */
    static String repr(double value) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        }
        BigDecimal digits = shortest(Math.abs(value)).stripTrailingZeros();
        int exponent = exponent(digits);
        String text = exponent < -4 || exponent >= REPR_PLAIN_DIGITS
                ? scientific(digits, digits.precision() - 1, false)
                : digits.setScale(Math.max(1, digits.scale()), RoundingMode.UNNECESSARY)
                        .toPlainString();
        return isNegative(value) ? "-" + text : text;
    }

    public static boolean isNegative(double value) {
        return !Double.isNaN(value) && Math.copySign(1, value) < 0;
    }

    private static BigDecimal shortest(double value) {
        // Before Java 19, Double.toString sometimes gives more digits than needed.
        BigDecimal usual = BigDecimal.valueOf(value).stripTrailingZeros();
        boolean normal = value >= Double.MIN_NORMAL;
        if (value == 0 || (normal && usual.precision() <= SAFE_DIGITS)) {
            return usual;
        }
        BigDecimal exact = new BigDecimal(value);
        for (int digits = normal ? SAFE_DIGITS : 1; ; digits++) {
            // At a power of two the gap above is wider, so the farther candidate may be the one that reads back.
            for (RoundingMode mode : List.of(RoundingMode.HALF_EVEN, RoundingMode.UP)) {
                BigDecimal candidate = exact.round(new MathContext(digits, mode));
                if (Double.parseDouble(candidate.toString()) == value) {
                    return candidate;
                }
            }
        }
    }

    /**
     * Writes the magnitude in the style {@code e}, {@code f} or {@code g}, in either case. Style {@code r} is what a
     * precision without a type means to {@code str.format}: {@code g}, but always recognisable as a float.
     */
    public static String format(double value, char style, int precision, boolean keepsPoint) {
        if (precision > MAX_PRECISION) {
            throw new TemplateException("a precision is above " + MAX_PRECISION);
        }
        String text = Double.isFinite(value)
                ? format(new BigDecimal(Math.abs(value)), Character.toLowerCase(style), precision, keepsPoint)
                : repr(Math.abs(value));
        return Character.isUpperCase(style) ? text.toUpperCase(Locale.ROOT) : text;
    }

    private static String format(BigDecimal exact, char style, int precision, boolean keepsPoint) {
        if (style == 'f') {
            return fixed(exact, precision, keepsPoint);
        } else if (style == 'e') {
            return scientific(
                    exact.round(new MathContext(precision + 1, RoundingMode.HALF_EVEN)), precision, keepsPoint);
        }
        int wanted = Math.max(1, precision);
        BigDecimal rounded =
                exact.round(new MathContext(wanted, RoundingMode.HALF_EVEN)).stripTrailingZeros();
        int digits = keepsPoint ? wanted : rounded.precision();
        int exponent = exponent(rounded);
        int leastDecimals = style == 'r' ? 1 : 0;
        return exponent < -4 || exponent >= wanted - leastDecimals
                ? scientific(rounded, digits - 1, keepsPoint)
                : fixed(rounded, Math.max(leastDecimals, digits - 1 - exponent), keepsPoint);
    }

    private static String fixed(BigDecimal value, int decimals, boolean keepsPoint) {
        return value.setScale(decimals, RoundingMode.HALF_EVEN).toPlainString()
                + (decimals == 0 && keepsPoint ? "." : "");
    }

    private static String scientific(BigDecimal rounded, int decimals, boolean keepsPoint) {
        int exponent = exponent(rounded);
        return fixed(rounded.scaleByPowerOfTen(-exponent), decimals, keepsPoint)
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }

    private static int exponent(BigDecimal value) {
        return value.signum() == 0 ? 0 : value.precision() - value.scale() - 1;
    }
}
