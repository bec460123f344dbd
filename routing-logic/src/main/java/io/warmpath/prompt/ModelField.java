package io.warmpath.prompt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A body's {@code model} field, found without reading the body as a prompt: in JSON, in a multipart or URL-encoded form, or
 * in any of them under gzip or deflate. It takes one pass and little memory, and works on a body that is cut off after the field.
 *
 * @param formOffset where the name's bytes start in an uncompressed multipart form, or else -1
 */
public record ModelField(String name, int formOffset) {
    private static final int MAX_NAME_BYTES = 1024;

    /** The largest body that can be configured. A compressed form must be held whole, so less of it is read. */
    private static final long MAX_SCANNED_BYTES = 256 << 20;

    private static final int MAX_INFLATED_FORM_BYTES = 4 << 20;
    private static final int MAX_PART_HEADER_BYTES = 2048;
    private static final Pattern MODEL_PART =
            Pattern.compile("(?im)^content-disposition:[^\r\n]*[;\\s]name=(\"model\"|model\\b)");
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxDocumentLength(MAX_SCANNED_BYTES)
                    .maxNestingDepth(100_000)
                    .maxStringLength(1 << 16)
                    .build())
            .build();

    /** The name alone; null if there is none. */
    public static @Nullable String nameIn(ByteBuffer body) {
        ModelField field = in(body);
        return field == null ? null : field.name();
    }

    public static @Nullable ModelField in(ByteBuffer arrayBacked) {
        ByteBuffer body = arrayBacked.slice();
        InputStream bytes = new ByteArrayInputStream(body.array(), body.arrayOffset(), body.remaining());
        try {
            if (!isCompressed(body)) {
                return looksLikeJson(body) ? inJson(bytes) : inForm(body);
            }
            try (InputStream inflated =
                    body.get(0) == 0x1f ? new GZIPInputStream(bytes) : new InflaterInputStream(bytes)) {
                byte[] start = inflated.readNBytes(MAX_PART_HEADER_BYTES);
                InputStream whole = new SequenceInputStream(new ByteArrayInputStream(start), inflated);
                ModelField field = looksLikeJson(ByteBuffer.wrap(start))
                        ? inJson(whole)
                        : inForm(ByteBuffer.wrap(whole.readNBytes(MAX_INFLATED_FORM_BYTES)));
                return field == null ? null : new ModelField(field.name(), -1);
            }
        } catch (IOException | IllegalArgumentException unreadable) {
            return null;
        }
    }

    /** By the first bytes of gzip and zlib, which no JSON or form starts with. */
    public static boolean isCompressed(ByteBuffer body) {
        int start = body.remaining() < 2 ? 0 : body.getShort(body.position()) & 0xffff;
        return start == 0x1f8b || (start >> 8 == 0x78 && start % 31 == 0 && (start & 0x20) == 0);
    }

    private static boolean looksLikeJson(ByteBuffer body) {
        for (int i = 0; i < body.limit(); i++) {
            // Past white space, a byte order mark and the zeros of UTF-16.
            if (body.get(i) > ' ') {
                return body.get(i) == '{';
            }
        }
        return true;
    }

    private static @Nullable ModelField inJson(InputStream bytes) throws IOException {
        try (JsonParser parser = JSON.createParser(bytes)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                return null;
            }
            for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
                if (parser.nextToken() == JsonToken.VALUE_STRING && key.equals("model")) {
                    return new ModelField(parser.getText(), -1);
                }
                parser.skipChildren();
            }
            return null;
        }
    }

    private static @Nullable ModelField inForm(ByteBuffer body) {
        int first = indexOf(body, "--", 0, MAX_PART_HEADER_BYTES);
        int lineEnd = first < 0 ? -1 : indexOf(body, "\r\n", first, first + 256);
        if (lineEnd < 0) {
            return inUrlEncoded(body);
        }
        String boundary = "\r\n" + text(body, first, lineEnd, ISO_8859_1).strip();
        for (int part = lineEnd; part >= 0; ) {
            int headersEnd = indexOf(body, "\r\n\r\n", part, part + MAX_PART_HEADER_BYTES);
            int next = headersEnd < 0 ? -1 : indexOf(body, boundary, headersEnd + 2, body.limit());
            int value = headersEnd + 4;
            if (next >= value
                    && next - value <= MAX_NAME_BYTES
                    && MODEL_PART
                            .matcher(text(body, part, headersEnd, ISO_8859_1))
                            .find()) {
                return new ModelField(text(body, value, next, UTF_8), value);
            }
            part = next < 0 ? -1 : next + boundary.length();
        }
        return null;
    }

    private static @Nullable ModelField inUrlEncoded(ByteBuffer body) {
        int key = indexOf(body, "model=", 0, 6) == 0 ? -1 : indexOf(body, "&model=", 0, body.limit());
        if (key < 0 && indexOf(body, "model=", 0, 6) != 0) {
            return null;
        }
        int value = key + "&model=".length();
        int end = indexOf(body, "&", value, value + MAX_NAME_BYTES);
        return new ModelField(
                URLDecoder.decode(
                        text(body, value, end < 0 ? Math.min(body.limit(), value + MAX_NAME_BYTES) : end, UTF_8),
                        UTF_8),
                -1);
    }

    /** Linear, since a boundary holds no line break but its first. */
    private static int indexOf(ByteBuffer body, String wanted, int from, int to) {
        byte[] array = body.array();
        int offset = body.arrayOffset();
        for (int i = from, last = Math.min(to, body.limit()) - wanted.length(); i <= last; i++) {
            int same = 0;
            while (same < wanted.length() && array[offset + i + same] == (byte) wanted.charAt(same)) {
                same++;
            }
            if (same == wanted.length()) {
                return i;
            }
        }
        return -1;
    }

    private static String text(ByteBuffer body, int from, int to, Charset charset) {
        return new String(body.array(), body.arrayOffset() + from, to - from, charset);
    }
}
