package io.warmpath.server.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Strings;
import io.warmpath.prompt.Api;
import io.warmpath.server.config.ServerConfig;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import java.nio.charset.StandardCharsets;

/**
 * Changes to a request's top-level fields. They are spliced in, and every other byte stays, since key order is part of a
 * prompt.
 *
 * @param model the name that replaces the requested one
 * @param salt makes the {@code cache_salt} out of the client's, or out of an empty one
 */
public record BodyEdit(@Nullable String model, @Nullable UnaryOperator<String> salt) {
    private static final String MODEL = "model";
    private static final String SALT = "cache_salt";

    /** Reads all that the engines' Python does, or a client could dodge its salt. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNumberLength(10_000).build())
            .build();

    private record Splice(int from, int to, String text) {}

    /** Only the APIs that we know are sure to take a salt. In shadow mode nothing is changed. */
    public static BodyEdit of(
            String target, @Nullable String tenant, @Nullable String model, ServerConfig config, Secret secret) {
        if (config.routing().steering().shadow()) {
            return new BodyEdit(null, null);
        }
        boolean salts = config.tenants().salted() && Api.forPath(target.replaceFirst("\\?.*", "")) != null;
        return new BodyEdit(model, salts ? own -> secret.salt(Strings.nullToEmpty(tenant), own) : null);
    }

    public boolean isEmpty() {
        return model == null && salt == null;
    }

    /** Null if the body is not a JSON object in UTF-8. */
    public @Nullable ByteBuffer applyTo(ByteBuffer body) {
        int start = body.arrayOffset() + body.position();
        // As Latin-1, a character's offset is its byte's.
        String bytes = new String(body.array(), start, body.remaining(), StandardCharsets.ISO_8859_1);
        List<Splice> splices;
        try (JsonParser parser =
                JSON.createParser(bytes.startsWith("\u00EF\u00BB\u00BF") ? "   " + bytes.substring(3) : bytes)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                return null;
            }
            splices = splices(parser);
        } catch (IOException notJson) {
            return null;
        }
        ByteBuffer edited = ByteBuffer.allocate(body.remaining()
                + splices.stream()
                        .mapToInt(splice -> splice.text().getBytes(UTF_8).length)
                        .sum());
        int copied = 0;
        for (Splice splice : splices) {
            edited.put(body.array(), start + copied, splice.from() - copied)
                    .put(splice.text().getBytes(UTF_8));
            copied = splice.to();
        }
        return edited.put(body.array(), start + copied, body.remaining() - copied)
                .flip();
    }

    /** Of a repeated key, Python takes the last. So only that one is replaced, or else a new one is put last. */
    private List<Splice> splices(JsonParser parser) throws IOException {
        Map<String, Splice> found = new HashMap<>();
        boolean hasFields = false;
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            hasFields = true;
            boolean isText = parser.nextToken() == JsonToken.VALUE_STRING;
            int from = (int) parser.currentTokenLocation().getCharOffset();
            parser.skipChildren();
            if (key.equals(MODEL) || key.equals(SALT)) {
                String text = parser.getText();
                found.put(key, new Splice(from, endOfValue(parser, isText), isText ? text : ""));
            }
        }
        int end = (int) parser.currentTokenLocation().getCharOffset();
        Map<String, String> values = new LinkedHashMap<>();
        if (model != null) {
            values.put(MODEL, model);
        }
        if (salt != null) {
            values.put(
                    SALT,
                    salt.apply(found.getOrDefault(SALT, new Splice(0, 0, "")).text()));
        }
        List<Splice> splices = new ArrayList<>();
        for (Map.Entry<String, String> value : values.entrySet()) {
            String json = TextNode.valueOf(value.getValue()).toString();
            Splice old = found.get(value.getKey());
            String field = (hasFields ? "," : "") + "\"" + value.getKey() + "\":" + json;
            splices.add(old == null ? new Splice(end, end, field) : new Splice(old.from(), old.to(), json));
            hasFields = true;
        }
        splices.sort(Comparator.comparingInt(Splice::from));
        return splices;
    }

    private static int endOfValue(JsonParser parser, boolean isText) throws IOException {
        return isText
                ? (int) parser.currentLocation().getCharOffset()
                : (int) parser.currentTokenLocation().getCharOffset() + parser.getTextLength();
    }
}
