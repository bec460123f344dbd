package io.warmpath.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.html.HtmlEscapers;
import java.net.URLEncoder;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Markup. Text gets into it only through {@link #text}, which escapes it. */
record Html(String markup) {
    static Html text(Object value) {
        return value instanceof Html html
                ? html
                : new Html(HtmlEscapers.htmlEscaper().escape(value.toString()));
    }

    /** @param tag with any attributes, and never from outside the program */
    static Html element(String tag, Object... children) {
        String name = tag.contains(" ") ? tag.substring(0, tag.indexOf(' ')) : tag;
        return new Html("<" + tag + ">" + all(Stream.of(children)).markup() + "</" + name + ">");
    }

    static Html all(Stream<?> parts) {
        return new Html(parts.map(part -> text(part).markup()).collect(joining()));
    }

    /** A link to the page's own search. */
    static Html search(String text, Object label) {
        return element("a href='?find=" + URLEncoder.encode(text, UTF_8) + "#found'", label);
    }

    /**
     * A heading that starts with {@code #} is that of a column of numbers.
     *
     * @param name never from outside the program
     */
    static Html table(String name, List<String> headings, List<List<Object>> rows) {
        Html head = element(
                "tr", all(headings.stream().map(heading -> element(cell("th", heading), heading.replace("#", "")))));
        Html body = all(rows.stream()
                .map(row -> element(
                        "tr",
                        all(IntStream.range(0, row.size())
                                .mapToObj(i -> element(cell("td", headings.get(i)), row.get(i)))))));
        return element(
                "div class='scroll' role='region' tabindex='0' aria-label='" + name + "'",
                element("table", element("thead", head), element("tbody", body)));
    }

    private static String cell(String tag, String heading) {
        return heading.startsWith("#") ? tag + " class='number'" : tag;
    }
}
