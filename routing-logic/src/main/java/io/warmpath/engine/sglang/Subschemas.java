package io.warmpath.engine.sglang;

import io.warmpath.prompt.json.JsonObject;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Where a JSON Schema holds other schemas. */
final class Subschemas {
    /** Keywords whose value is a schema, or a list of them. */
    static final Set<String> DIRECT = Set.of(
            "anyOf",
            "oneOf",
            "allOf",
            "prefixItems",
            "items",
            "additionalProperties",
            "not",
            "if",
            "then",
            "else",
            "contains",
            "propertyNames",
            "unevaluatedItems",
            "unevaluatedProperties");

    /** Keywords whose value maps names to schemas. */
    static final Set<String> BY_NAME = Set.of("properties", "patternProperties", "dependentSchemas");

    /** The same, for schemas that apply only where {@code $ref} names them. */
    static final List<String> DEFINITIONS = List.of("$defs", "definitions");

    private Subschemas() {}

    static List<JsonObject> of(JsonObject schema, boolean withDefinitions) {
        List<JsonObject> found = new ArrayList<>();
        schema.forEach((keyword, value) -> {
            if (BY_NAME.contains(keyword) || (withDefinitions && DEFINITIONS.contains(keyword))) {
                addObjects(schema.object(keyword).values(), found);
            } else if (DIRECT.contains(keyword)) {
                addObjects(value instanceof List<?> list ? list : Collections.singleton(value), found);
            }
        });
        return found;
    }

    private static void addObjects(Collection<?> values, List<JsonObject> found) {
        for (Object value : values) {
            if (value instanceof JsonObject object) {
                found.add(object);
            }
        }
    }
}
