package io.warmpath.server.cli;

import io.warmpath.settings.InvalidSettingException;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** Reads flags whose text has a form of its own. */
final class Flags {
    private Flags() {}

    static <T> T parsed(String name, String text, Function<String, T> parser) {
        try {
            return parser.apply(text);
        } catch (InvalidSettingException | IllegalArgumentException e) {
            throw new InvalidSettingException(name + ": " + e.getMessage());
        }
    }

    /** A constant, spelled as flags are. */
    static <E extends Enum<E>> E choice(String name, String text, Class<E> choices) {
        Map<String, E> byLabel = new LinkedHashMap<>();
        EnumSet.allOf(choices)
                .forEach(choice ->
                        byLabel.put(choice.name().toLowerCase(Locale.ROOT).replace('_', '-'), choice));
        E choice = byLabel.get(text.toLowerCase(Locale.ROOT).replace('_', '-'));
        if (choice == null) {
            throw new InvalidSettingException(
                    name + ": expected one of " + String.join(", ", byLabel.keySet()) + ", not '" + text + "'");
        }
        return choice;
    }

    static void requireWithin(String flag, long value, long least, long most) {
        if (value < least || value > most) {
            throw new InvalidSettingException(flag + ": expected " + least + " to " + most + ", not " + value);
        }
    }
}
