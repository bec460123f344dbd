package io.warmpath.jinja.python;

import java.math.BigDecimal;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/** The filters that make or take numbers. */
final class NumberFilters {
    private static final String SIZE_PREFIXES = "kMGTPEZY";
    /** Rounding to more places than this, on either side of the point, changes nothing further. */
    private static final int MAX_PLACES = 5000;

    private NumberFilters() {}

    static void addTo(Builtin.Table table) {
        table.define("abs()", call -> abs(Numbers.require(call.subject())));
        table.define("int(default?, base?)", NumberFilters::toInteger);
        table.define("float(default?)", NumberFilters::toFloat);
        table.define("round(precision?, method?)", NumberFilters::round);
        table.define("filesizeformat(binary?)", NumberFilters::fileSize);
    }

    private static Number abs(Number number) {
        return Floats.isNegative(number.doubleValue()) ? Numbers.negate(number) : number;
    }

    private static @Nullable Object toInteger(Call call) {
        Object value = call.subject();
        if (Values.isText(value) && Numbers.isInteger(call.get(1, 10L))) {
            Number parsed = NumberParsing.integer(call.text(), call.integer(1, 10));
            if (parsed != null) {
                return parsed;
            }
        } else if (Numbers.isNumber(value) && !(value instanceof Double real && real.isNaN())) {
            return Numbers.truncate(Numbers.require(value));
        }
        Double real = asFloat(call);
        return real != null && Double.isFinite(real) ? Numbers.truncate(real) : call.get(0, 0L);
    }

    private static @Nullable Object toFloat(Call call) {
        Double real = asFloat(call);
        return real != null ? real : call.get(0, 0.0);
    }

    private static @Nullable Double asFloat(Call call) {
        Object value = call.subject();
        if (Numbers.isNumber(value) || value instanceof Undefined) {
            return Numbers.toDouble(Numbers.require(value));
        }
        return Values.isText(value) ? NumberParsing.floating(call.text()) : null;
    }

    private static Number round(Call call) {
        Number value = Numbers.require(call.subject());
        String method = Values.text(call.get(1, "common"));
        if (method.equals("common")) {
            return call.get(0, 0L) == null
                    ? Numbers.narrow(Numbers.exact(value)
                            .setScale(0, RoundingMode.HALF_EVEN)
                            .toBigInteger())
                    : roundToEven(value, Math.max(-MAX_PLACES, Math.min(MAX_PLACES, call.integer(0, 0))));
        } else if (!method.equals("ceil") && !method.equals("floor")) {
            throw new TemplateException("the method of round must be common, ceil or floor");
        }
        Number scale = Numbers.apply("**", 10L, Numbers.require(call.get(0, 0L)), call.rendering());
        BigDecimal whole = Numbers.exact(Numbers.apply("*", value, scale, call.rendering()))
                .setScale(0, method.equals("ceil") ? RoundingMode.CEILING : RoundingMode.FLOOR);
        return Numbers.apply("/", Numbers.narrow(whole.toBigInteger()), scale, call.rendering());
    }

    private static Number roundToEven(Number value, int places) {
        if (value instanceof Double real && !Double.isFinite(real)) {
            return value;
        }
        BigDecimal rounded = Numbers.exact(value).setScale(places, RoundingMode.HALF_EVEN);
        if (value instanceof Double real) {
            return Math.copySign(Numbers.toDouble(rounded), real);
        }
        return Numbers.narrow(rounded.toBigInteger());
    }

    private static String fileSize(Call call) {
        Double bytes = asFloat(call);
        if (bytes == null) {
            throw Values.wrongType(call.subject(), "a number");
        }
        int base = call.flag(0) ? 1024 : 1000;
        if (bytes < base) {
            return bytes == 1 ? "1 Byte" : Numbers.truncate(bytes) + " Bytes";
        }
        int prefix = 0;
        while (prefix < SIZE_PREFIXES.length() - 1 && !(bytes < Math.pow(base, prefix + 2))) {
            prefix++;
        }
        char letter = SIZE_PREFIXES.charAt(prefix);
        String size = Floats.format(base * bytes / Math.pow(base, prefix + 2), 'f', 1, false);
        return size + " " + (call.flag(0) ? Character.toUpperCase(letter) + "iB" : letter + "B");
    }
}
