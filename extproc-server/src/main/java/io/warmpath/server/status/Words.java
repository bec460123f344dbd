package io.warmpath.server.status;

import static java.util.stream.Collectors.joining;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Collection;
import java.util.Locale;

/** How the page and {@code explain} write values. */
final class Words {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("HH:mm:ss 'UTC'").withZone(ZoneOffset.UTC);
    private static final int NAMES_SHOWN = 5;

    private Words() {}

    static String time(Instant time) {
        return TIME.format(time);
    }

    static String number(double value) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, "%,d", Math.round(value)) : "–";
    }

    static String count(long count, String noun) {
        return number((double) count) + " " + noun + (count == 1 ? "" : "s");
    }

    static String percent(double share) {
        return Double.isFinite(share) ? Math.round(100 * Math.min(1, share)) + "%" : "–";
    }

    static String duration(double seconds) {
        if (!Double.isFinite(seconds)) {
            return "–";
        } else if (Math.abs(seconds) < 1) {
            return number(seconds * 1000) + " ms";
        } else if (Math.abs(seconds) < 100) {
            return String.format(Locale.ROOT, "%.1f s", seconds);
        }
        return Math.abs(seconds) < 600 ? number(seconds) + " s" : number(seconds / 60) + " min";
    }

    static String nanos(long nanos) {
        return duration(nanos / 1e9);
    }

    /** The first few. */
    static String names(Collection<String> names) {
        return names.stream().limit(NAMES_SHOWN).collect(joining(", "))
                + (names.size() > NAMES_SHOWN ? " and " + number(names.size() - NAMES_SHOWN) + " more" : "");
    }
}
