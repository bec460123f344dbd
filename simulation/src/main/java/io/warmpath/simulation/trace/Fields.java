package io.warmpath.simulation.trace;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.settings.InvalidSettingException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A JSON object of a trace, whose getters name the line and the field when a value is wrong. Names match in any letter
 * case, and a null is a missing field.
 */
final class Fields {
    static final int MAX_TOKENS = 10_000_000;
    private static final int MAX_NAME_CHARS = 256;
    private static final int MAX_SHOWN_CHARS = 120;

    private final Map<String, JsonNode> values = new HashMap<>();
    private final String place;
    private final String path;

    /** The path leads to a nested object, and is empty or ends in a dot. */
    Fields(JsonNode object, String place, String path) {
        this.place = place;
        this.path = path;
        if (!object.isObject()) {
            String where = path.isEmpty() ? place : place + ", " + path.substring(0, path.length() - 1);
            throw new InvalidSettingException(where + ": expected an object, not " + printable(object.toString()));
        }
        for (Map.Entry<String, JsonNode> field : object.properties()) {
            if (!field.getValue().isNull()
                    && values.put(field.getKey().toLowerCase(Locale.ROOT), field.getValue()) != null) {
                throw fault(printable(field.getKey()), "given twice");
            }
        }
    }

    boolean has(String field) {
        return values.containsKey(field);
    }

    /** The name under which this object gives a field that has two. */
    String either(String field, String alias) {
        if (has(field) && has(alias)) {
            throw fault(alias, "means the same as " + field + "; give one of them");
        }
        return has(alias) ? alias : field;
    }

    long whole(String field, long least, long most) {
        JsonNode value = required(field);
        if (!value.canConvertToExactIntegral()
                || value.doubleValue() < (double) least
                || value.doubleValue() > (double) most) {
            throw unexpected(field, "a whole number from " + least + " to " + most, value);
        }
        return value.longValue();
    }

    int tokens(String field, int least) {
        return (int) whole(field, least, MAX_TOKENS);
    }

    double time(String field) {
        JsonNode value = required(field);
        if (!value.isNumber() || value.doubleValue() < 0 || !Double.isFinite(value.doubleValue())) {
            throw unexpected(field, "a time that is not negative", value);
        }
        return value.doubleValue();
    }

    double timeOrZero(String field) {
        return has(field) ? time(field) : 0;
    }

    /** NaN if it is missing. */
    double timeOrNaN(String field) {
        return has(field) ? time(field) : Double.NaN;
    }

    boolean flag(String field) {
        JsonNode value = required(field);
        if (!value.isBoolean()) {
            throw unexpected(field, "true or false", value);
        }
        return value.booleanValue();
    }

    String requiredName(String field) {
        return name(field, required(field));
    }

    /** Big-endian integers of four bytes, in Base64. */
    int[] packedIds(String field) {
        JsonNode value = required(field);
        try {
            IntBuffer packed =
                    ByteBuffer.wrap(Base64.getDecoder().decode(value.asText())).asIntBuffer();
            int[] ids = new int[packed.remaining()];
            packed.get(ids);
            return ids;
        } catch (IllegalArgumentException e) {
            throw unexpected(field, "Base64", value);
        }
    }

    @Nullable
    String name(String field) {
        return has(field) ? name(field, required(field)) : null;
    }

    List<String> names(String field) {
        List<String> names = new ArrayList<>();
        if (has(field)) {
            list(field).forEach(value -> names.add(name(field, value)));
        }
        return names;
    }

    private String name(String field, JsonNode value) {
        if (!(value.isTextual() || value.isIntegralNumber()) || value.asText().length() > MAX_NAME_CHARS) {
            throw unexpected(field, "a name of at most " + MAX_NAME_CHARS + " characters", value);
        }
        return value.asText();
    }

    /** Signed or unsigned, of 64 bits. */
    long[] ids(String field) {
        JsonNode list = list(field);
        long[] ids = new long[list.size()];
        for (int i = 0; i < ids.length; i++) {
            JsonNode id = list.get(i);
            // A tool may write 1.0, but a larger number of that kind has lost digits.
            boolean exact =
                    id.isIntegralNumber() || (id.canConvertToExactIntegral() && Math.abs(id.doubleValue()) < 0x1p53);
            if (!exact || (id.isBigInteger() && id.bigIntegerValue().bitLength() > Long.SIZE)) {
                throw unexpected(field + "[" + i + "]", "a whole number of at most 64 bits", id);
            }
            ids[i] = id.longValue();
        }
        return ids;
    }

    List<Fields> objects(String field) {
        JsonNode list = list(field);
        return IntStream.range(0, list.size())
                .mapToObj(i -> new Fields(list.get(i), place, path + field + "[" + i + "]."))
                .toList();
    }

    private JsonNode list(String field) {
        JsonNode value = required(field);
        if (!value.isArray()) {
            throw unexpected(field, "a list", value);
        }
        return value;
    }

    private JsonNode required(String field) {
        JsonNode value = values.get(field);
        if (value == null) {
            throw fault(field, "missing");
        }
        return value;
    }

    private InvalidSettingException unexpected(String field, String expected, JsonNode value) {
        return fault(
                field,
                "expected " + expected + ", not " + printable(value.isNumber() ? value.asText() : value.toString()));
    }

    InvalidSettingException fault(String field, String problem) {
        return new InvalidSettingException(place + ", " + path + field + ": " + problem);
    }

    /** Short, and safe for a terminal. */
    static String printable(String text) {
        String start = text.length() > MAX_SHOWN_CHARS ? text.substring(0, MAX_SHOWN_CHARS) + "..." : text;
        return start.replaceAll("\\p{Cc}", "?");
    }
}
