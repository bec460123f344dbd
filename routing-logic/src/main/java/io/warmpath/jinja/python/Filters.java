package io.warmpath.jinja.python;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Jinja's filters, with transformers' {@code tojson}. The larger families have files of their own. */
public final class Filters {
    public static final Builtin.Table TABLE = new Builtin.Table();

    static {
        TABLE.define("default(default_value?, boolean?)", Filters::orDefault, "d");
        TABLE.define("length()", call -> (long) Values.length(call.lazySubject(), call.rendering()), "count");
        TABLE.define("attr(name)", call -> new MemberName(call.string(0)).attributeLazily(call.subject()));
        TABLE.define("tojson(ensure_ascii?, indent?, separators?, sort_keys?)", Filters::toJson);
        TABLE.defineUnsupported("pprint", "random", "striptags", "urlize");
        TextFilters.addTo(TABLE);
        NumberFilters.addTo(TABLE);
        SequenceFilters.addTo(TABLE);
        OrderingFilters.addTo(TABLE);
    }

    private Filters() {}

    private static @Nullable Object orDefault(Call call) {
        Object value = call.lazySubject();
        return value instanceof Undefined || (call.flag(1) && !Values.isTrue(value)) ? call.get(0, "") : value;
    }

    private static String toJson(Call call) {
        Object width = call.get(1);
        // Python looks at the indent only when there is more than a string to write.
        String indent = width == null || Values.isText(call.lazySubject()) ? null : TextFilters.indentation(width);
        List<?> separators = call.get(2) == null
                ? List.of(indent == null ? ", " : ",", ": ")
                : Values.list(call.get(2), call.rendering());
        if (separators.size() != 2) {
            throw new TemplateException("tojson needs two separators");
        }
        PythonJson.Style style = new PythonJson.Style(
                call.flag(0),
                indent,
                Values.text(separators.get(0)),
                Values.text(separators.get(1)),
                call.flag(3) ? (a, b) -> Comparison.compare(a, b, call.rendering()) : null);
        return call.rendering().spendOn(PythonJson.dumps(call.subject(), style));
    }
}
