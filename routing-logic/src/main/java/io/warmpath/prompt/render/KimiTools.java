package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What Kimi's tokenizer class does to a request's tools before the chat template sees them. */
public enum KimiTools {
    /** Also for every other model. */
    AS_GIVEN,
    SORTED,
    /** Sorted, and also given to the template as TypeScript. */
    TYPESCRIPT;

    private static final Comparator<String> BY_CODE_POINTS =
            Comparator.comparing(key -> key.codePoints().toArray(), Arrays::compare);

    /** Takes a template's variables, and leaves them as they are. */
    public JsonObject prepare(JsonObject variables) {
        if (this == AS_GIVEN || variables.list("tools").isEmpty()) {
            return variables;
        }
        JsonObject prepared = variables.copy().with("tools", sorted(variables.get("tools")));
        return this == SORTED
                ? prepared
                : prepared.withOptional("tools_ts_str", TypeScriptTools.of(Messages.objects(prepared, "tools")));
    }

    private static @Nullable Object sorted(@Nullable Object value) {
        if (value instanceof JsonObject object) {
            JsonObject sorted = new JsonObject();
            object.keySet().stream().sorted(BY_CODE_POINTS).forEach(key -> sorted.put(key, sorted(object.get(key))));
            return sorted;
        }
        return value instanceof List<?> list
                ? list.stream().map(KimiTools::sorted).toList()
                : value;
    }
}
