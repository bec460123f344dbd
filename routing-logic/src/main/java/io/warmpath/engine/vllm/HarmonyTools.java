package io.warmpath.engine.vllm;

import io.warmpath.jinja.python.PythonJson;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.RejectedRequestException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Declares functions as Harmony does, in something like TypeScript. */
final class HarmonyTools {
    private static final PythonJson.Style COMPACT = new PythonJson.Style(false, null, ",", ":", null);
    private static final int MAX_DEPTH = 64;

    private HarmonyTools() {}

    static String section(List<JsonObject> functions) {
        StringBuilder text = new StringBuilder("# Tools\n\n## functions\n\nnamespace functions {\n\n");
        for (JsonObject function : functions) {
            String description = function.string("description", "");
            if (!description.isEmpty()) {
                text.append("// ")
                        .append(description.replaceFirst("\r?\n\\z", "").replaceAll("\r?\n", "\n// "))
                        .append('\n');
            }
            String parameters = function.has("parameters") ? "_: " + typeOf(function.get("parameters"), "", 0) : "";
            text.append("type ")
                    .append(Messages.required(function, "name"))
                    .append(" = (")
                    .append(parameters)
                    .append(") => any;\n\n");
        }
        return text.append("} // namespace functions").toString();
    }

    private static String typeOf(@Nullable Object given, String indent, int depth) {
        JsonObject schema = objectOf(given);
        if (depth > MAX_DEPTH) {
            throw new RejectedRequestException("a tool's schema is nested more than " + MAX_DEPTH + " deep");
        } else if (schema.get("oneOf") instanceof List<?> variants) {
            return variants.stream()
                    .map(HarmonyTools::objectOf)
                    .map(variant -> "\n"
                            + variant(
                                    variant,
                                    indent,
                                    depth,
                                    variant.string("description"),
                                    json(variant.get("default"))))
                    .collect(Collectors.joining());
        }
        List<String> types = strings(schema.list("type"));
        if (!types.isEmpty()) {
            return types.stream()
                    .map(type -> type.equals("integer") ? "number" : type)
                    .collect(Collectors.joining(" | "));
        }
        List<String> choices = strings(schema.list("enum"));
        return switch (schema.string("type", "")) {
            case "object" ->
                comment(indent, schema.string("description")) + "{\n" + properties(schema, indent, depth) + indent
                        + "}";
            case "string" ->
                choices.isEmpty() ? "string" : choices.stream().collect(Collectors.joining("\" | \"", "\"", "\""));
            case "number", "integer" -> "number";
            case "boolean" -> "boolean";
            case "array" ->
                schema.containsKey("items") ? typeOf(schema.get("items"), indent, depth + 1) + "[]" : "Array<any>";
            default -> "any";
        };
    }

    private static String properties(JsonObject schema, String indent, int depth) {
        Set<String> required = new HashSet<>(strings(schema.list("required")));
        StringBuilder text = new StringBuilder();
        schema.object("properties").forEach((name, given) -> {
            JsonObject property = objectOf(given);
            boolean isUnion = property.containsKey("oneOf");
            if (property.string("title") != null) {
                text.append(comment(indent, property.string("title")))
                        .append(indent)
                        .append("//\n");
            }
            text.append(comment(indent, isUnion ? null : property.string("description")));
            text.append(comment(indent, property.list("examples").isEmpty() ? null : "Examples:"));
            strings(property.list("examples"))
                    .forEach(example -> text.append(comment(indent, "- \"" + example + "\"")));
            String label = indent + name + (required.contains(name) ? ":" : "?:");
            if (property.get("oneOf") instanceof List) {
                text.append(union(label, property, indent, depth));
            } else {
                String fallback = isUnion ? null : defaultOf(property, plain(property.get("default")));
                text.append(label)
                        .append(' ')
                        .append(orNull(property, indent + "    ", depth))
                        .append(',')
                        .append(fallback == null ? "" : " // " + fallback)
                        .append('\n');
            }
        });
        return text.toString();
    }

    private static String union(String label, JsonObject property, String indent, int depth) {
        List<JsonObject> variants =
                property.list("oneOf").stream().map(HarmonyTools::objectOf).toList();
        String description = property.string("description");
        String above = !variants.isEmpty()
                        && Objects.equals(description, variants.get(0).string("description"))
                ? null
                : description;
        StringBuilder text = new StringBuilder(comment(indent, above)
                + comment(indent, defaultOf(property, plain(property.get("default")))) + label + "\n");
        for (int i = 0; i < variants.size(); i++) {
            JsonObject variant = variants.get(i);
            String own = variant.string("description");
            text.append(variant(
                            variant,
                            indent,
                            depth,
                            (i == 0 && above != null) || Objects.equals(own, description) ? null : own,
                            plain(variant.get("default"))))
                    .append('\n');
        }
        return text + indent + ",\n";
    }

    private static String variant(
            JsonObject variant, String indent, int depth, @Nullable String description, String defaultText) {
        List<String> remarks = Stream.of(description, defaultOf(variant, defaultText))
                .filter(Objects::nonNull)
                .toList();
        return indent + " | " + orNull(variant, indent + "   ", depth)
                + (remarks.isEmpty() ? "" : " // " + String.join(" ", remarks));
    }

    private static String orNull(JsonObject schema, String indent, int depth) {
        String type = typeOf(schema, indent, depth + 1);
        return schema.flag("nullable", false) && !type.contains("null") ? type + " | null" : type;
    }

    /** A string is quoted, unless it is one of an enumeration. Anything else is written as given. */
    private static @Nullable String defaultOf(JsonObject schema, String otherwise) {
        if (!schema.containsKey("default")) {
            return null;
        }
        return "default: "
                + (schema.get("default") instanceof String text
                                && schema.list("enum").isEmpty()
                        ? "\"" + text + "\""
                        : otherwise);
    }

    private static String plain(@Nullable Object value) {
        return value instanceof String text ? text : json(value);
    }

    private static String json(@Nullable Object value) {
        return PythonJson.dumps(value, COMPACT);
    }

    private static String comment(String indent, @Nullable String text) {
        return text == null ? "" : indent + "// " + text + "\n";
    }

    private static JsonObject objectOf(@Nullable Object value) {
        return value instanceof JsonObject object ? object : new JsonObject();
    }

    private static List<String> strings(List<?> values) {
        return values.stream()
                .filter(String.class::isInstance)
                .map(String.class::cast)
                .toList();
    }
}
