package io.warmpath.simulation.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** How reports write values. */
final class Figures {
    private Figures() {}

    /** Whole from 100 up, and with three digits below. */
    static String number(double value) {
        if (!Double.isFinite(value)) {
            return "-";
        }
        return value >= 100
                ? String.format(Locale.ROOT, "%,.0f", value)
                : BigDecimal.valueOf(value)
                        .round(new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString();
    }

    static String percent(double share) {
        return Double.isFinite(share) ? String.format(Locale.ROOT, "%.1f%%", 100 * share) : "-";
    }

    static String times(double ratio) {
        if (ratio < 0.01) {
            return "under 0.01x";
        }
        return Double.isFinite(ratio) ? String.format(Locale.ROOT, "%.2fx", ratio) : "-";
    }

    static String count(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    /** A user's text, without what a terminal would obey. */
    static String plain(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }

    static String escaped(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;");
    }
}
