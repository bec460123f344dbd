package io.warmpath.engine.sglang;

import io.warmpath.prompt.json.JsonObject;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** SGLang's copying of nested {@code $defs} to a schema's root, where their references point. */
final class SchemaDefinitions {
    private SchemaDefinitions() {}

    /** The schema itself, or a copy whose root has the nested definitions that are in use. */
    static JsonObject hoisted(JsonObject schema) {
        JsonObject result = schema;
        for (String keyword : Subschemas.DEFINITIONS) {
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
        for (JsonObject child : Subschemas.of(schema, true)) {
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
            pending.addAll(Subschemas.of(schema, false));
            List<String> path = List.of(schema.string("$ref", "").split("/", 4));
            if (path.size() > 2 && path.subList(0, 2).equals(List.of("#", keyword)) && names.add(path.get(2))) {
                pending.add(definitions.object(path.get(2)));
            }
        }
        return names;
    }
}
