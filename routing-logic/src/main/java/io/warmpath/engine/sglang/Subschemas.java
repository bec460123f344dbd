package io.warmpath.engine.sglang;

import io.warmpath.prompt.json.JsonObject;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the schemas inside a JSON Schema, and copies nested {@code $defs} to its root as SGLang does. */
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

    private static List<JsonObject> of(JsonObject schema, boolean withDefinitions) {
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

    /** The schema itself, or a copy whose root has the nested definitions that are in use. */
    static JsonObject hoisted(JsonObject schema) {
        JsonObject result = schema;
        for (String keyword : DEFINITIONS) {
            JsonObject nested = new JsonObject();
            if (!schema.containsKey(keyword) && collect(schema, keyword, nested) && !nested.isEmpty()) {
                nested.keySet().retainAll(referenced(schema, keyword, nested));
                result = nested.isEmpty() ? result : result.copy().with(keyword, nested);
            }
        }
        return result;
    }

    /** False if a name has two meanings, or a nested schema has its own identity, and so its own root. */
    private static boolean collect(JsonObject schema, String keyword, JsonObject found) {
        for (JsonObject child : of(schema, true)) {
            for (String name : child.object(keyword).keySet()) {
                Object definition = child.object(keyword).get(name);
                Object earlier = found.putIfAbsent(name, definition);
                if (earlier != null && !earlier.equals(definition)) {
                    return false;
                }
            }
            if (child.containsKey("$id") || child.containsKey("id") || !collect(child, keyword, found)) {
                return false;
            }
        }
        return true;
    }

    private static Set<String> referenced(JsonObject root, String keyword, JsonObject definitions) {
        Set<String> names = new HashSet<>();
        Deque<JsonObject> pending = new ArrayDeque<>(List.of(root));
        while (!pending.isEmpty()) {
            JsonObject schema = pending.pop();
            pending.addAll(of(schema, false));
            List<String> path = List.of(schema.string("$ref", "").split("/", 4));
            if (path.size() > 2 && path.subList(0, 2).equals(List.of("#", keyword)) && names.add(path.get(2))) {
                pending.add(definitions.object(path.get(2)));
            }
        }
        return names;
    }
}
