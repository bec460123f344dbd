package io.warmpath.jinja.python;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Python's {@code str} and {@code repr}. */
public final class Printing {
    /** An object whose {@code toString} is its Python {@code repr}. */
    public interface HasRepr {}

    private final StringBuilder out = new StringBuilder();
    private final Set<Namespace> openNamespaces = new HashSet<>();

    private Printing() {}

    public static String str(@Nullable Object value) {
        if (value instanceof String text) {
            return text;
        } else if (value instanceof Undefined) {
            return "";
        }
        return value instanceof Long || Values.isText(value) ? String.valueOf(value) : repr(value);
    }

    public static String repr(@Nullable Object value) {
        Printing printing = new Printing();
        printing.write(value, 0);
        return printing.out.toString();
    }

    /** Python's {@code ascii}. */
    public static String ascii(@Nullable Object value) {
        StringBuilder text = new StringBuilder();
        repr(value).codePoints().forEach(c -> {
            text.append(c < 0x80 ? Character.toString(c) : Escapes.numeric(c));
            Limits.checkText(text.length());
        });
        return text.toString();
    }

    static String integer(Number integer) {
        String text = integer.toString();
        if (text.length() - (text.startsWith("-") ? 1 : 0) > Limits.INTEGER_DIGITS) {
            throw new TemplateException("cannot print an integer of more than " + Limits.INTEGER_DIGITS + " digits");
        }
        return text;
    }

    private void write(@Nullable Object value, int depth) {
        Limits.checkValueDepth(depth);
        if (value == null) {
            out.append("None");
        } else if (Rope.isPlainText(value)) {
            quote(value.toString());
        } else if (value instanceof Boolean flag) {
            out.append(flag ? "True" : "False");
        } else if (value instanceof Number number) {
            out.append(number instanceof Double real ? Floats.repr(real) : integer(number));
        } else if (value instanceof Markup markup) {
            writeAll("Markup(", List.of(markup.text()), ")", depth);
        } else if (value instanceof Map<?, ?> dict) {
            writeDict(dict, depth);
        } else if (value instanceof HasRepr) {
            out.append(value);
        } else if (value instanceof Tuple tuple) {
            writeAll("(", tuple, tuple.size() == 1 ? ",)" : ")", depth);
        } else if (value instanceof List<?> list) {
            writeAll("[", list, "]", depth);
        } else if (value instanceof DictView view) {
            writeAll("dict_" + view.part().name().toLowerCase(Locale.ROOT) + "([", view, "])", depth);
        } else if (value instanceof Namespace namespace) {
            writeNamespace(namespace, depth);
        } else {
            throw new TemplateException("cannot print " + Values.typeName(value) + ": Python would print its address");
        }
        Limits.checkText(out.length());
    }

    private void writeNamespace(Namespace namespace, int depth) {
        if (openNamespaces.add(namespace)) {
            writeAll("<Namespace ", List.of(namespace.fields()), ">", depth);
            openNamespaces.remove(namespace);
        } else {
            out.append("<Namespace {...}>");
        }
    }

    private void writeAll(String opening, Collection<?> items, String closing, int depth) {
        out.append(opening);
        String separator = "";
        for (Object item : items) {
            out.append(separator);
            write(item, depth + 1);
            separator = ", ";
        }
        out.append(closing);
    }

    private void writeDict(Map<?, ?> dict, int depth) {
        out.append('{');
        String separator = "";
        for (Map.Entry<?, ?> entry : dict.entrySet()) {
            out.append(separator);
            write(entry.getKey(), depth + 1);
            out.append(": ");
            write(entry.getValue(), depth + 1);
            separator = ", ";
        }
        out.append('}');
    }

    private void quote(String text) {
        char quote = text.indexOf('\'') >= 0 && text.indexOf('"') < 0 ? '"' : '\'';
        out.append(quote);
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            if (c == quote || c == '\\') {
                out.append('\\').append((char) c);
            } else if (Strings.isPrintable(c)) {
                out.appendCodePoint(c);
            } else {
                out.append(c == '\n' ? "\\n" : c == '\t' ? "\\t" : c == '\r' ? "\\r" : Escapes.numeric(c));
                Limits.checkText(out.length());
            }
        }
        out.append(quote);
    }
}
