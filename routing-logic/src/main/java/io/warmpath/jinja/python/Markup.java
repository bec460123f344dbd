package io.warmpath.jinja.python;

import org.jspecify.annotations.Nullable;

/** Text marked by {@code safe}. Even without autoescaping, it HTML-escapes plain text that is added to it. */
public record Markup(String text) {
    public static Markup escape(@Nullable Object value) {
        if (value instanceof Markup markup) {
            return markup;
        }
        String text = Printing.str(value);
        StringBuilder escaped = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            switch (c) {
                case '&' -> escaped.append("&amp;");
                case '<' -> escaped.append("&lt;");
                case '>' -> escaped.append("&gt;");
                case '\'' -> escaped.append("&#39;");
                case '"' -> escaped.append("&#34;");
                default -> escaped.append(c);
            }
            Limits.checkText(escaped.length());
        }
        return new Markup(escaped.toString());
    }

    @Override
    public String toString() {
        return text;
    }
}
