package io.warmpath.jinja.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.jinja.python.LetterCase.Mapping;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The filters that work on text. Most first turn their subject into text. */
final class TextFilters {
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}_]+");
    private static final Pattern TITLE_WORD = Pattern.compile("[^-({\\[<\\p{IsWhite_Space}\\x1c-\\x1f]+");
    private static final Pattern BAD_ATTRIBUTE_NAME = Pattern.compile("[\\s/>=]");

    private TextFilters() {}

    static void addTo(Builtin.Table table) {
        table.define("string()", call -> Values.isText(call.lazySubject()) ? call.lazySubject() : call.text());
        table.define("safe()", call -> new Markup(call.text()));
        table.define(
                "escape()", call -> call.lazySubject() instanceof Markup safe ? safe : Markup.escape(call.text()), "e");
        table.define("forceescape()", call -> Markup.escape(call.text()));
        table.define("trim(chars?)", call -> StringMethods.strip(call, true, true));
        table.define("lower()", call -> StringMethods.mapCase(call, Mapping.LOWER));
        table.define("upper()", call -> StringMethods.mapCase(call, Mapping.UPPER));
        table.define("capitalize()", call -> StringMethods.mapCase(call, Mapping.CAPITALIZE));
        table.define("title()", call -> TITLE_WORD.matcher(call.text()).replaceAll(TextFilters::titleWord));
        table.define("center(width?)", call -> call.likeSubject(Strings.center(call.text(), call.integer(0, 80), " ")));
        table.define("wordcount()", call -> WORD.matcher(call.text()).results().count());
        table.define("replace(old, new, count?)", TextFilters::replace);
        table.define("indent(width?, first?, blank?)", TextFilters::indent);
        table.define("truncate(length?, killwords?, end?, leeway?)", TextFilters::truncate);
        table.define("wordwrap(width?, break_long_words?, wrapstring?, break_on_hyphens?)", WordWrap::apply);
        table.define("format(*)", TextFilters::format);
        table.define("urlencode()", TextFilters::urlEncode);
        table.define("xmlattr(autospace?)", TextFilters::xmlAttributes);
    }

    /** A string stands for itself, and a number for so many spaces. */
    static String indentation(@Nullable Object width) {
        return Values.isText(width) ? Values.text(width) : Strings.repeat(" ", Numbers.index(width));
    }

    private static String titleWord(MatchResult match) {
        String word = match.group();
        int rest = word.offsetByCodePoints(0, 1);
        return Matcher.quoteReplacement(LetterCase.map(word.substring(0, rest), Mapping.UPPER)
                + LetterCase.map(word.substring(rest), Mapping.LOWER));
    }

    private static String replace(Call call) {
        int count = call.get(2) == null ? -1 : call.integer(2, -1);
        return call.rendering()
                .spendOn(Strings.replace(call.text(), Printing.str(call.get(0)), Printing.str(call.get(1)), count));
    }

    private static Object indent(Call call) {
        String indentation = indentation(call.get(0, 4L));
        List<String> lines = Strings.lines(Values.text(call.subject()) + "\n", false);
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < lines.size(); i++) {
            boolean indented =
                    i == 0 ? call.flag(1) : call.flag(2) || !lines.get(i).isEmpty();
            out.append(i == 0 ? "" : "\n").append(indented ? indentation : "").append(lines.get(i));
            Limits.checkText(out.length());
        }
        return call.likeSubject(out.toString());
    }

    private static @Nullable Object truncate(Call call) {
        Rendering rendering = call.rendering();
        int length = call.integer(0, 255);
        Object end = call.get(2, "...");
        long kept = (long) length - Values.length(end, rendering);
        long leeway = call.get(3) == null ? 5 : call.integer(3, 0);
        if (kept < 0 || leeway < 0) {
            throw new TemplateException("truncate needs room for its ending, and a leeway of zero or more");
        } else if (Values.length(call.subject(), rendering) <= length + leeway) {
            return call.subject();
        }
        String start = rendering.codePoints(Values.text(call.subject())).substring(0, (int) kept);
        int space = call.flag(1) ? -1 : start.lastIndexOf(' ');
        return Operators.add(call.likeSubject(space < 0 ? start : start.substring(0, space)), end, rendering);
    }

    private static Object format(Call call) {
        Arguments arguments = call.arguments();
        if (!arguments.positional().isEmpty() && !arguments.named().isEmpty()) {
            throw new TemplateException("format takes named or unnamed arguments, not both");
        }
        Object values =
                arguments.named().isEmpty() ? Tuple.of(arguments.positional().toArray()) : arguments.named();
        return call.likeSubject(PercentFormat.format(call.text(), values, call.lazySubject() instanceof Markup));
    }

    private static String urlEncode(Call call) {
        Object subject = call.subject();
        if (Values.isText(subject) || !Values.isIterable(subject)) {
            return percentEncode(subject, call).replace("+", "%20").replace("%2F", "/");
        }
        List<String> fields = new ArrayList<>();
        for (Object item : subject instanceof Map<?, ?> dict ? new DictView(dict, DictView.Part.ITEMS) : call.items()) {
            List<?> pair = Values.list(item, call.rendering());
            if (pair.size() != 2) {
                throw new TemplateException("urlencode needs pairs");
            }
            fields.add(percentEncode(pair.get(0), call) + "=" + percentEncode(pair.get(1), call));
        }
        return Strings.join("&", fields);
    }

    private static String percentEncode(@Nullable Object value, Call call) {
        String text = Printing.str(value);
        call.rendering().spend(text.length());
        return URLEncoder.encode(text, UTF_8).replace("*", "%2A").replace("%7E", "~");
    }

    private static String xmlAttributes(Call call) {
        List<String> attributes = new ArrayList<>();
        Dicts.require(call.subject()).forEach((name, value) -> {
            if (value != null && !(value instanceof Undefined)) {
                if (BAD_ATTRIBUTE_NAME.matcher(Values.text(name)).find()) {
                    throw new TemplateException("'" + name + "' cannot be the name of an attribute");
                }
                attributes.add(call.rendering().spendOn(Markup.escape(name) + "=\"" + Markup.escape(value) + "\""));
            }
        });
        return (!attributes.isEmpty() && Values.isTrue(call.get(0, true)) ? " " : "") + Strings.join(" ", attributes);
    }
}
