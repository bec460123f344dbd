package io.warmpath.engine.sglang;

import io.warmpath.jinja.python.Strings;
import io.warmpath.prompt.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** SGLang's rewriting of type names such as {@code int} or {@code varchar(20)} to JSON Schema's own. */
final class SchemaTypes {
    private static final String SUFFIX = "([0-9\\[< \\t].*)?";
    private static final Map<String, Pattern> SPELLINGS = Map.of(
            "string",
            spelled(
                    "string|str|text|varchar|char|enum|uuid|date|datetime|time|timestamp|binary|blob|bytea|bytes|varbinary"),
            "integer",
            spelled("integer|bigint|smallint|tinyint|(int|uint|long|short|unsigned)" + SUFFIX),
            "number",
            spelled("number|double|decimal|real|numeric|(num|float)" + SUFFIX),
            "array",
            spelled("array|arr|tuple|set|list" + SUFFIX),
            "object",
            spelled("object|map|dict" + SUFFIX),
            "boolean",
            spelled("boolean|bool"),
            "null",
            spelled("null"));

    private SchemaTypes() {}

    private static Pattern spelled(String regex) {
        return Pattern.compile(regex, Pattern.DOTALL | Pattern.CASE_INSENSITIVE);
    }

    /** A copy of the schema with standard type names. */
    static @Nullable Object standardized(@Nullable Object schema) {
        if (schema instanceof List<?> list) {
            return list.stream().map(SchemaTypes::standardized).toList();
        } else if (!(schema instanceof JsonObject)) {
            return schema;
        }
        JsonObject copy = ((JsonObject) schema).copy();
        copy.replaceAll((keyword, value) -> {
            if (keyword.equals("type")) {
                return value instanceof List<?> names ? types(names) : type(value);
            } else if (Subschemas.BY_NAME.contains(keyword) || Subschemas.DEFINITIONS.contains(keyword)) {
                return eachValue(value);
            }
            return Subschemas.DIRECT.contains(keyword) ? standardized(value) : value;
        });
        return copy;
    }

    private static @Nullable Object eachValue(@Nullable Object schemas) {
        if (!(schemas instanceof JsonObject byName)) {
            return schemas;
        }
        JsonObject copy = byName.copy();
        copy.replaceAll((name, schema) -> standardized(schema));
        return copy;
    }

    private static List<?> types(List<?> names) {
        return names.stream().allMatch(String.class::isInstance)
                ? names.stream().map(SchemaTypes::type).distinct().toList()
                : names;
    }

    private static @Nullable Object type(@Nullable Object given) {
        if (given instanceof String name && !SPELLINGS.containsKey(name)) {
            int parenthesis = name.indexOf('(');
            String base = Strings.strip(parenthesis < 0 ? name : name.substring(0, parenthesis));
            for (Map.Entry<String, Pattern> type : SPELLINGS.entrySet()) {
                if (type.getValue().matcher(base).matches()) {
                    return type.getKey();
                }
            }
        }
        return given;
    }
}
