package io.warmpath.prompt.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads UTF-8 JSON as Python's {@code json.loads} does: keys keep their order, a repeated key keeps its
 * first place and last value, integers have any size, and {@code NaN} and {@code Infinity} are numbers.
 *
 * <p>Values are null, Boolean, Long, BigInteger, Double, String, List and {@link JsonObject}.
 */
public final class JsonReader {
    public static final int MAX_DEPTH = 256;
    public static final int MAX_VALUES = 2_000_000;

    /** Lists and objects take about ten times a number's memory, so they count as that many values. */
    private static final int CONTAINER_WEIGHT = 10;

    private static final int PYTHON_MAX_INTEGER_DIGITS = 4300;
    private static final int DIGITS_THAT_FIT_A_LONG = 18;

    private final byte[] in;
    private final int start;
    private final int end;
    private final JsonStrings strings;
    private final Allowance allowance;
    private int position;

    /** Where the outermost object's values lie, if that is asked. */
    private @Nullable List<JsonSplicer.Field> fields;

    private KnownElements.@Nullable Finder finder;

    /** The values that the documents of one request may hold together. Not thread-safe. */
    public static final class Allowance {
        private int left = MAX_VALUES;
    }

    private JsonReader(byte[] in, int start, int end, Allowance allowance) {
        this.allowance = allowance;
        this.in = in;
        this.start = start;
        this.end = end;
        this.position = start;
        this.strings = new JsonStrings(in, start, end);
    }

    /** Reads one document, which may begin with a byte order mark. Keeps no reference to the bytes. */
    public static @Nullable Object read(byte[] utf8, int offset, int length) throws JsonException {
        return pastByteOrderMark(utf8, offset, length).document();
    }

    /** The same, but objects in the outermost object's lists may be shared with earlier documents. */
    public static @Nullable Object read(byte[] utf8, int offset, int length, KnownElements.Finder finder)
            throws JsonException {
        JsonReader reader = pastByteOrderMark(utf8, offset, length);
        reader.finder = finder;
        return reader.document();
    }

    /** Reads a document that must be an object, to find its values' places. */
    public static Layout layOut(ByteBuffer utf8) throws JsonException {
        int offset = utf8.arrayOffset() + utf8.position();
        JsonReader reader = pastByteOrderMark(utf8.array(), offset, utf8.remaining());
        List<JsonSplicer.Field> found = new ArrayList<>();
        reader.fields = found;
        if (reader.peekPastSpace() != '{' || !(reader.document() instanceof JsonObject values)) {
            throw reader.expected("an object");
        }
        return new Layout(values, new JsonSplicer(utf8.array(), offset, offset + utf8.remaining(), found));
    }

    private static JsonReader pastByteOrderMark(byte[] utf8, int offset, int length) {
        JsonReader reader = new JsonReader(utf8, offset, offset + length, new Allowance());
        reader.take("\u00EF\u00BB\u00BF");
        return reader;
    }

    public static @Nullable Object read(String json, Allowance allowance) throws JsonException {
        byte[] utf8 = json.getBytes(UTF_8);
        return new JsonReader(utf8, 0, utf8.length, allowance).document();
    }

    private @Nullable Object document() throws JsonException {
        Object value = value(0);
        if (peekPastSpace() >= 0) {
            throw expected("the end");
        }
        return value;
    }

    private @Nullable Object value(int depth) throws JsonException {
        int first = peekPastSpace();
        boolean container = first == '{' || first == '[';
        spend(container ? CONTAINER_WEIGHT : 1);
        if (container && depth == MAX_DEPTH) {
            throw new JsonException("JSON nested more than " + MAX_DEPTH + " deep", true);
        }
        return switch (first) {
            case '"' -> string();
            case '{' -> object(depth + 1);
            case '[' -> list(depth + 1, null);
            case 't' -> literal("true", true);
            case 'f' -> literal("false", false);
            case 'n' -> literal("null", null);
            case 'N' -> literal("NaN", Double.NaN);
            case 'I' -> literal("Infinity", Double.POSITIVE_INFINITY);
            default -> take("-Infinity") ? (Object) Double.NEGATIVE_INFINITY : number();
        };
    }

    private void spend(int values) throws JsonException {
        allowance.left -= values;
        if (allowance.left < 0) {
            throw new JsonException("JSON with more than " + MAX_VALUES + " values", true);
        }
    }

    private JsonObject object(int depth) throws JsonException {
        JsonObject object = new JsonObject();
        position++;
        if (takePastSpace('}')) {
            return object;
        }
        do {
            if (peekPastSpace() != '"') {
                throw expected("a key");
            }
            int keyStart = position;
            String key = string();
            if (!takePastSpace(':')) {
                throw expected("':'");
            }
            boolean isList = peekPastSpace() == '[';
            int from = position;
            KnownElements known = isList && depth == 1 && finder != null ? finder.find(key, in, from + 1, end) : null;
            Object value = known == null ? value(depth) : list(depth + 1, known);
            object.put(key, value);
            if (fields != null && depth == 1) {
                fields.add(new JsonSplicer.Field(key, keyStart, from, position));
            }
        } while (takePastSpace(','));
        if (!takePastSpace('}')) {
            throw expected("',' or '}'");
        }
        return object;
    }

    /** The elements that {@code known} has from an earlier document are not parsed again. */
    private List<@Nullable Object> list(int depth, @Nullable KnownElements known) throws JsonException {
        List<@Nullable Object> list = new ArrayList<>();
        int from = ++position;
        if (known != null) {
            known.recall(in, from, end, list);
            spend(CONTAINER_WEIGHT + known.cost());
            position += known.listBytes();
        }
        while (!takePastSpace(']')) {
            if (!list.isEmpty() && !takePastSpace(',')) {
                throw expected("',' or ']'");
            }
            int leftBefore = allowance.left;
            Object value = value(depth);
            list.add(value);
            if (known != null) {
                known.note(value, in, from, position, leftBefore - allowance.left);
            }
        }
        return list;
    }

    private String string() throws JsonException {
        String string = strings.read(position + 1);
        position = strings.position();
        return string;
    }

    private @Nullable Object literal(String spelling, @Nullable Object value) throws JsonException {
        if (!take(spelling)) {
            throw expected("a value");
        }
        return value;
    }

    private Object number() throws JsonException {
        int from = position;
        boolean negative = take("-");
        int firstDigit = position;
        if (!take("0")) {
            skipDigits("a value");
        }
        int integerEnd = position;
        if (take(".")) {
            skipDigits("a digit");
        }
        if (take("e") || take("E")) {
            if (!take("+")) {
                take("-");
            }
            skipDigits("an exponent");
        }
        if (position > integerEnd) {
            return Double.parseDouble(new String(in, from, position - from, ISO_8859_1));
        }
        if (position - firstDigit <= DIGITS_THAT_FIT_A_LONG) {
            long magnitude = 0;
            for (int i = firstDigit; i < position; i++) {
                magnitude = magnitude * 10 + in[i] - '0';
            }
            return negative ? -magnitude : magnitude;
        }
        if (position - firstDigit > PYTHON_MAX_INTEGER_DIGITS) {
            throw expected("an integer of at most " + PYTHON_MAX_INTEGER_DIGITS + " digits");
        }
        BigInteger big = new BigInteger(new String(in, from, position - from, ISO_8859_1));
        return big.bitLength() < Long.SIZE ? (Object) big.longValue() : big;
    }

    private void skipDigits(String wanted) throws JsonException {
        int from = position;
        while (position < end && in[position] >= '0' && in[position] <= '9') {
            position++;
        }
        if (position == from) {
            throw expected(wanted);
        }
    }

    private boolean take(String bytes) {
        if (end - position < bytes.length()) {
            return false;
        }
        for (int i = 0; i < bytes.length(); i++) {
            if (in[position + i] != (byte) bytes.charAt(i)) {
                return false;
            }
        }
        position += bytes.length();
        return true;
    }

    private boolean takePastSpace(char wanted) {
        if (peekPastSpace() != wanted) {
            return false;
        }
        position++;
        return true;
    }

    /** The next byte that is not white space, or -1 at the end. */
    private int peekPastSpace() {
        for (; position < end; position++) {
            byte next = in[position];
            if (next != ' ' && next != '\n' && next != '\r' && next != '\t') {
                return next & 0xFF;
            }
        }
        return -1;
    }

    private JsonException expected(String wanted) {
        return new JsonException("not UTF-8 JSON at byte " + (position - start) + ": expected " + wanted, false);
    }
}
