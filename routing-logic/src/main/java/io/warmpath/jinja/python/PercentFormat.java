package io.warmpath.jinja.python;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Python's {@code text % values}. */
public final class PercentFormat {
    private static final Pattern FIELD =
            Pattern.compile("(?s)%(?:\\(([^)]*)\\))?([-+ #0]*+)(\\*|\\d*+)(?:\\.(\\*|\\d*+))?[hlL]?(.?)");

    private final @Nullable Object values;
    private final boolean escapes;
    private Iterator<?> unused;

    private PercentFormat(@Nullable Object values, boolean escapes) {
        this.values = values;
        this.escapes = escapes;
        this.unused = (values instanceof Tuple tuple ? tuple : Collections.singletonList(values)).iterator();
    }

    public static String format(String format, @Nullable Object values, boolean escapes) {
        PercentFormat formatter = new PercentFormat(values, escapes);
        StringBuilder out = new StringBuilder();
        int copied = 0;
        for (Matcher field = FIELD.matcher(format); field.find(); copied = field.end()) {
            out.append(format, copied, field.start()).append(field.group().equals("%%") ? "%" : formatter.fill(field));
            Limits.checkText(out.length());
        }
        // Python takes anything subscriptable for a mapping, which need not be used.
        boolean mayBeUnused = values instanceof Map
                || values instanceof Undefined
                || (values instanceof List && !(values instanceof Tuple));
        if (formatter.unused.hasNext() && !mayBeUnused) {
            throw new TemplateException("the format does not use all its values");
        }
        return out.append(format, copied, format.length()).toString();
    }

    private String fill(Matcher field) {
        String key = field.group(1);
        if (key != null) {
            if (!Dicts.require(values).containsKey(key)) {
                throw new TemplateException("the format has no value named '" + key + "'");
            }
            unused = Collections.singletonList(Dicts.require(values).get(key)).iterator();
        }
        String flags = field.group(2);
        int width = number(field.group(3));
        int precision = field.group(4) == null ? -1 : Math.max(0, number(field.group(4)));
        char type = field.group(5).isEmpty() ? '?' : field.group(5).charAt(0);
        boolean isText = "srac".indexOf(type) >= 0;
        char alignment = flags.contains("-") || width < 0 ? '<' : flags.contains("0") && !isText ? '=' : '>';
        FormatSpec spec = new FormatSpec(
                alignment == '=' ? "0" : " ",
                alignment,
                flags.contains("+") ? "+" : flags.contains(" ") ? " " : "",
                flags.contains("#"),
                Math.abs(width),
                "",
                type == 'c' ? -1 : precision);
        Object value = next();
        return switch (type) {
            case 's' -> spec.text(escapes ? Markup.escape(value).text() : Printing.str(value));
            case 'r' -> spec.text(escaped(Printing.repr(value)));
            case 'a' -> spec.text(escaped(Printing.ascii(value)));
            case 'c' -> spec.text(FormatSpec.character(value));
            case 'd', 'i', 'u' -> spec.integer(Numbers.big(Numbers.truncate(Numbers.require(value))), 'd');
            case 'o', 'x', 'X' -> spec.integer(Numbers.big(value), type);
            case 'e', 'E', 'f', 'F', 'g', 'G' -> spec.floating(Numbers.toDouble(Numbers.require(value)), type);
            default -> throw new TemplateException("the format has an invalid field '" + field.group() + "'");
        };
    }

    private String escaped(String text) {
        return escapes ? Markup.escape(text).text() : text;
    }

    private int number(String digits) {
        return digits.equals("*") ? Numbers.index(next()) : FormatSpec.size(digits);
    }

    private @Nullable Object next() {
        if (!unused.hasNext()) {
            throw new TemplateException("the format needs more values");
        }
        return unused.next();
    }
}
