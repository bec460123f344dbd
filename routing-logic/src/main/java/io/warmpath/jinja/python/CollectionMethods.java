package io.warmpath.jinja.python;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The methods of dicts and lists that the sandbox allows: those that change nothing. */
final class CollectionMethods {
    static final Builtin.Table DICT = new Builtin.Table();
    static final Builtin.Table LIST = new Builtin.Table();

    static {
        DICT.define(
                "get(key, default?, /)",
                call -> Dicts.get(dict(call), call.get(0), call.get(1, null), call.rendering()));
        DICT.define("keys()", call -> new DictView(dict(call), DictView.Part.KEYS));
        DICT.define("values()", call -> new DictView(dict(call), DictView.Part.VALUES));
        DICT.define("items()", call -> new DictView(dict(call), DictView.Part.ITEMS));
        DICT.define("copy()", Call::subject);
        DICT.define("fromkeys(keys, value?, /)", CollectionMethods::fromKeys);
        LIST.define("copy()", Call::subject);
        LIST.define(
                "count(value, /)",
                call -> call.items().stream()
                        .filter(item -> Comparison.equal(item, call.get(0), call.rendering()))
                        .count());
        LIST.define("index(value, start?, stop?, /)", CollectionMethods::index);
    }

    private CollectionMethods() {}

    private static Map<?, ?> dict(Call call) {
        return Dicts.require(call.subject());
    }

    private static Object fromKeys(Call call) {
        Map<@Nullable Object, @Nullable Object> dict = new LinkedHashMap<>();
        for (Object key : Values.list(call.get(0), call.rendering())) {
            Dicts.put(dict, key, call.get(1), call.rendering());
        }
        return dict;
    }

    private static long index(Call call) {
        List<?> items = call.items();
        int start = call.integer(1, 0);
        int stop = call.integer(2, items.size());
        int end = stop < 0 ? stop + items.size() : Math.min(stop, items.size());
        for (int i = start < 0 ? Math.max(0, start + items.size()) : start; i < end; i++) {
            if (Comparison.equal(items.get(i), call.get(0), call.rendering())) {
                return i;
            }
        }
        throw new TemplateException("the value is not in the list");
    }
}
