package io.warmpath.prompt.render;

import io.warmpath.jinja.python.Printing;
import io.warmpath.jinja.python.PythonJson;
import io.warmpath.jinja.python.Values;
import io.warmpath.prompt.json.JsonObject;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tools as the TypeScript that Kimi K2.5 and later read. An instance writes one function, whose keys are sorted. */
final class TypeScriptTools {
    private static final String STEP = "  ";
    private static final int MAX_DEPTH = 64;
    private static final String DEFINITIONS = "#/$defs/";
    private static final String ROOT = "parameters";
    private static final Map<String, String> IN_UNION = Map.of(
            "string",
            "string",
            "number",
            "number",
            "integer",
            "number",
            "boolean",
            "boolean",
            "null",
            "null",
            "object",
            "{}",
            "array",
            "Array<any>");

    /** A schema that the format has no form for, such as one with only {@code oneOf}. */
    private static final class Inexpressible extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private record Field(boolean required, String text) {}

    private final Map<String, Object> definitions = new LinkedHashMap<>();
    private boolean refersToRoot;

    private TypeScriptTools() {}

    /** Null if any tool cannot be written so. The template then shows all of them as JSON. */
    static @Nullable String of(List<JsonObject> tools) {
        try {
            String functions = tools.stream()
                    .filter(tool -> Messages.hasType(tool, "function")
                            && !tool.object("function").isEmpty())
                    .map(tool -> new TypeScriptTools().function(tool.object("function")))
                    .collect(Collectors.joining());
            return functions.isEmpty() ? "" : "# Tools\n\n## functions\nnamespace functions {\n" + functions + "}\n";
        } catch (Inexpressible e) {
            return null;
        }
    }

    private String function(JsonObject function) {
        List<Field> fields = new ArrayList<>();
        String parameters = object(function.object("parameters"), "", fields);
        StringBuilder out = new StringBuilder();
        if (refersToRoot) {
            out.append("interface " + ROOT + " ")
                    .append(braces(fields.stream().map(Field::text), ""))
                    .append('\n');
            parameters = ROOT;
        }
        new LinkedHashMap<>(definitions)
                .forEach((name, schema) -> out.append(description(schema(schema), ""))
                        .append("interface " + name + " " + type(schema, "") + "\n"));
        return out + description(function, "") + "type " + function.get("name") + " = (_: " + parameters
                + ") => any;\n";
    }

    private String type(@Nullable Object given, String indent) {
        if (indent.length() > MAX_DEPTH * STEP.length()) {
            throw new RejectedRequestException("a tool's schema is nested more than " + MAX_DEPTH + " deep");
        } else if (given instanceof Boolean allowed) {
            return allowed ? "any" : "null";
        }
        JsonObject schema = schema(given);
        return switch (kind(schema)) {
            case "$ref" -> reference(schema.string("$ref", ""));
            case "anyOf" -> union(list(schema, "anyOf").stream().map(member -> type(member, indent)));
            case "enum" -> enumeration(schema);
            case "type list" ->
                union(schema.list("type").stream().map(name -> known(IN_UNION.get(Printing.str(name)))));
            case "object" -> object(schema, indent, new ArrayList<>());
            case "array" -> array(Values.isTrue(schema.get("items")) ? schema.get("items") : true, indent);
            case "integer" -> "number";
            default -> kind(schema);
        };
    }

    /** The keyword that decides how a schema is written, or else its type. */
    private static String kind(JsonObject schema) {
        for (String keyword : List.of("$ref", "anyOf", "enum")) {
            if (schema.containsKey(keyword)) {
                return keyword;
            }
        }
        return schema.isEmpty()
                ? "any"
                : schema.get("type") instanceof List ? "type list" : known(schema.string("type"));
    }

    private String reference(String target) {
        if (target.equals("#")) {
            refersToRoot = true;
            return ROOT;
        }
        String name = target.substring(target.lastIndexOf('/') + 1);
        check(target.startsWith(DEFINITIONS) && definitions.get(name) instanceof JsonObject);
        return name;
    }

    private static String enumeration(JsonObject schema) {
        List<?> types = schema.list("type");
        check(!(schema.get("type") instanceof List)
                || types.size() == 1
                || (types.size() == 2 && types.contains("null")));
        Object type =
                types.isEmpty() ? schema.get("type") : types.get("null".equals(types.get(0)) ? types.size() - 1 : 0);
        return union(list(schema, "enum").stream().map(value -> {
            check(value == null || fits(value, Printing.str(type)));
            return value instanceof String text ? '"' + text + '"' : Printing.str(value);
        }));
    }

    /** Python's booleans are integers too. */
    private static boolean fits(Object value, String type) {
        return switch (type) {
            case "string" -> value instanceof String;
            case "number" -> value instanceof Number || value instanceof Boolean;
            case "integer" -> value instanceof Long || value instanceof BigInteger || value instanceof Boolean;
            case "boolean" -> value instanceof Boolean;
            default -> true;
        };
    }

    private String array(@Nullable Object item, String indent) {
        String inner = indent + STEP;
        String comments = comments(item, inner);
        return comments.isEmpty()
                ? "Array<" + type(item, indent) + ">"
                : "Array<\n" + comments + inner + type(item, inner) + "\n" + indent + ">";
    }

    /** Also leaves its named fields in {@code fields}. */
    private String object(JsonObject schema, String indent, List<Field> fields) {
        String inner = indent + STEP;
        schema.object("$defs").forEach((name, definition) -> definitions.put(name, known(definition)));
        Object others = schema.get("additionalProperties");
        Stream<String> index = others == null
                ? Stream.empty()
                : Stream.of(inner + "[k: string]: " + (others.equals(false) ? "never" : type(others, inner)));
        if (schema.containsKey("properties")) {
            Set<?> required = new HashSet<>(schema.containsKey("required") ? list(schema, "required") : List.of());
            schema(schema.get("properties"))
                    .forEach((name, field) -> fields.add(field(name, field, required.contains(name), inner)));
        }
        Stream<String> named = fields.stream()
                .sorted(Comparator.comparing(field -> !field.required()))
                .map(Field::text);
        return braces(Stream.concat(named, index), indent);
    }

    private Field field(String name, @Nullable Object schema, boolean required, String indent) {
        Object usual = schema instanceof JsonObject object ? object.get("default") : null;
        String shown =
                usual instanceof Number || usual instanceof Boolean ? Printing.str(usual) : PythonJson.dumps(usual);
        return new Field(
                required,
                comments(schema, indent)
                        + (usual == null ? "" : indent + "// Default: " + shown + "\n")
                        + indent
                        + name
                        + (required ? ": " : "?: ")
                        + type(schema, indent));
    }

    private static String comments(@Nullable Object given, String indent) {
        if (!(given instanceof JsonObject schema)) {
            return "";
        }
        List<String> bounds = switch (kind(schema)) {
            case "string" -> List.of("maxLength", "minLength", "pattern");
            case "number", "integer" -> List.of("maximum", "minimum");
            case "array" -> List.of("maxItems", "minItems");
            default -> List.of();
        };
        String stated = bounds.stream()
                .filter(schema::containsKey)
                .map(bound -> bound + ": " + Printing.str(schema.get(bound)))
                .collect(Collectors.joining(", "));
        return description(schema, indent) + (stated.isEmpty() ? "" : indent + "// " + stated + "\n");
    }

    private static String description(JsonObject owner, String indent) {
        if (!Values.isTrue(owner.get("description"))) {
            return "";
        }
        return Stream.of(known(owner.string("description")).split("\n", -1))
                .map(line -> line.isEmpty() ? "\n" : indent + "// " + line + "\n")
                .collect(Collectors.joining());
    }

    private static String braces(Stream<String> members, String indent) {
        String body = members.collect(Collectors.joining(",\n"));
        return body.isEmpty() ? "{}" : "{\n" + body + "\n" + indent + "}";
    }

    private static String union(Stream<String> types) {
        return types.collect(Collectors.joining(" | "));
    }

    private static JsonObject schema(@Nullable Object value) {
        return known(value instanceof JsonObject object ? object : null);
    }

    private static List<?> list(JsonObject schema, String key) {
        check(schema.get(key) instanceof List);
        return schema.list(key);
    }

    private static <T> T known(@Nullable T value) {
        if (value == null) {
            throw new Inexpressible();
        }
        return value;
    }

    private static void check(boolean expressible) {
        if (!expressible) {
            throw new Inexpressible();
        }
    }
}
