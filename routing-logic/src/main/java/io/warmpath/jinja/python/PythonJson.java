package io.warmpath.jinja.python;

import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Python's {@code json.dumps}. */
public final class PythonJson {
    /** With a null indent, everything is on one line. With a null key order, keys stay in their own. */
    public record Style(
            boolean asciiOnly,
            @Nullable String indent,
            String itemSeparator,
            String keySeparator,
            @Nullable Comparator<@Nullable Object> keyOrder) {}

    private static final String ESCAPED = "\"\\\b\f\n\r\t";
    private static final String ESCAPE_LETTERS = "\"\\bfnrt";

    private final Style style;
    private final StringBuilder out = new StringBuilder(128);

    private PythonJson(Style style) {
        this.style = style;
    }

    /** As with {@code ensure_ascii=False} and no other option. */
    public static String dumps(@Nullable Object value) {
        return dumps(value, new Style(false, null, ", ", ": ", null));
    }

    public static String dumps(@Nullable Object value, Style style) {
        PythonJson json = new PythonJson(style);
        json.write(value, 0);
        return json.out.toString();
    }

    private void write(@Nullable Object value, int depth) {
        Limits.checkValueDepth(depth);
        if (Values.isText(value)) {
            quote(Values.text(value));
        } else if (value instanceof Map<?, ?> dict) {
            writeDict(dict, depth);
        } else if (value instanceof List<?> list && !(value instanceof Range)) {
            out.append('[');
            for (int i = 0; i < list.size(); i++) {
                beginItem(i == 0, depth + 1);
                write(list.get(i), depth + 1);
            }
            close(']', list.isEmpty(), depth);
        } else {
            out.append(scalar(value));
        }
        Limits.checkText(out.length());
    }

    private void writeDict(Map<?, ?> dict, int depth) {
        Collection<? extends Map.Entry<?, ?>> entries = dict.entrySet();
        Comparator<@Nullable Object> keyOrder = style.keyOrder();
        if (keyOrder != null) {
            entries = Comparison.sorted(entries, (a, b) -> keyOrder.compare(a.getKey(), b.getKey()));
        }
        out.append('{');
        boolean first = true;
        for (Map.Entry<?, ?> entry : entries) {
            beginItem(first, depth + 1);
            first = false;
            quote(Values.isText(entry.getKey()) ? Values.text(entry.getKey()) : scalar(entry.getKey()));
            out.append(style.keySeparator());
            write(entry.getValue(), depth + 1);
        }
        close('}', first, depth);
    }

    private void beginItem(boolean first, int depth) {
        if (!first) {
            out.append(style.itemSeparator());
        }
        breakLine(depth);
    }

    private void close(char bracket, boolean empty, int depth) {
        if (!empty) {
            breakLine(depth);
        }
        out.append(bracket);
    }

    private void breakLine(int depth) {
        if (style.indent() != null) {
            out.append('\n').append(Strings.repeat(style.indent(), depth));
            Limits.checkText(out.length());
        }
    }

    private static String scalar(@Nullable Object value) {
        if (value == null || value instanceof Boolean) {
            return String.valueOf(value);
        } else if (value instanceof Double real) {
            return Double.isFinite(real) ? Floats.repr(real) : real.toString();
        } else if (value instanceof Number integer) {
            return Printing.integer(integer);
        }
        throw Values.wrongType(value, "something that JSON can hold");
    }

    private void quote(String text) {
        char highest = style.asciiOnly() ? '~' : Character.MAX_VALUE;
        out.append('"');
        int copied = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c == '"' || c == '\\' || c > highest) {
                out.append(text, copied, i).append('\\');
                copied = i + 1;
                int known = ESCAPED.indexOf(c);
                if (known >= 0) {
                    out.append(ESCAPE_LETTERS.charAt(known));
                } else {
                    out.append('u').append(HexFormat.of().toHexDigits(c));
                }
                Limits.checkText(out.length());
            }
        }
        // Appending a whole string is a bulk copy, and appending a part of one is not.
        out.append(text.substring(copied)).append('"');
    }
}
