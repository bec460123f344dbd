package io.warmpath.jinja.python;

import java.time.ZonedDateTime;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** {@code strftime} as Python has it on Linux in the C locale, for a time that carries no zone. */
final class Strftime {
    private static final Pattern DIRECTIVE = Pattern.compile("%([-_0^]?)([a-zA-Z%])");

    private Strftime() {}

    static String format(String format, Rendering rendering) {
        return DIRECTIVE.matcher(format).replaceAll(directive -> {
            rendering.spend(8);
            String flag = directive.group(1);
            String text = field(directive.group(2).charAt(0), flag, rendering);
            return text == null ? directive.group() : flag.equals("^") ? text.toUpperCase(Locale.ROOT) : text;
        });
    }

    private static @Nullable String field(char letter, String flag, Rendering rendering) {
        ZonedDateTime now = rendering.now();
        int weekday = now.getDayOfWeek().getValue();
        int clockHour = (now.getHour() + 11) % 12 + 1;
        return switch (letter) {
            case 'a' -> name(now.getDayOfWeek()).substring(0, 3);
            case 'A' -> name(now.getDayOfWeek());
            case 'b', 'h' -> name(now.getMonth()).substring(0, 3);
            case 'B' -> name(now.getMonth());
            case 'C' -> number(now.getYear() / 100, 2, "0", flag);
            case 'd' -> number(now.getDayOfMonth(), 2, "0", flag);
            case 'e' -> number(now.getDayOfMonth(), 2, " ", flag);
            case 'f' -> number(now.getNano() / 1000, 6, "0", flag);
            case 'g' -> number(now.get(IsoFields.WEEK_BASED_YEAR) % 100, 2, "0", flag);
            case 'G' -> Integer.toString(now.get(IsoFields.WEEK_BASED_YEAR));
            case 'H' -> number(now.getHour(), 2, "0", flag);
            case 'I' -> number(clockHour, 2, "0", flag);
            case 'j' -> number(now.getDayOfYear(), 3, "0", flag);
            case 'k' -> number(now.getHour(), 2, " ", flag);
            case 'l' -> number(clockHour, 2, " ", flag);
            case 'm' -> number(now.getMonthValue(), 2, "0", flag);
            case 'M' -> number(now.getMinute(), 2, "0", flag);
            case 'p' -> now.getHour() < 12 ? "AM" : "PM";
            case 'P' -> now.getHour() < 12 ? "am" : "pm";
            case 's' -> Long.toString(now.toEpochSecond());
            case 'S' -> number(now.getSecond(), 2, "0", flag);
            case 'u' -> Integer.toString(weekday);
            case 'U' -> number((now.getDayOfYear() + 6 - weekday % 7) / 7, 2, "0", flag);
            case 'V' -> number(now.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR), 2, "0", flag);
            case 'w' -> Integer.toString(weekday % 7);
            case 'W' -> number((now.getDayOfYear() + 7 - weekday) / 7, 2, "0", flag);
            case 'y' -> number(now.getYear() % 100, 2, "0", flag);
            case 'Y' -> Integer.toString(now.getYear());
            case 'c' -> format("%a %b %e %T %Y", rendering);
            case 'D', 'x' -> format("%m/%d/%y", rendering);
            case 'F' -> format("%Y-%m-%d", rendering);
            case 'r' -> format("%I:%M:%S %p", rendering);
            case 'R' -> format("%H:%M", rendering);
            case 'T', 'X' -> format("%H:%M:%S", rendering);
            case 'n' -> "\n";
            case 't' -> "\t";
            case 'z', 'Z' -> "";
            case '%' -> "%";
            default -> null;
        };
    }

    private static String name(Enum<?> constant) {
        return LetterCase.map(constant.name(), LetterCase.Mapping.CAPITALIZE);
    }

    private static String number(int value, int width, String usualFill, String flag) {
        String fill = flag.equals("_") ? " " : flag.equals("0") ? "0" : usualFill;
        return Strings.pad(Integer.toString(value), flag.equals("-") ? 0 : width, fill, '>');
    }
}
