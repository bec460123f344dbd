package io.warmpath.server.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Strings;
import io.warmpath.prompt.ModelField;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonReader;
import io.warmpath.prompt.json.Layout;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.server.config.ServerConfig;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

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

    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Splice(int from, int to, byte[] text) {}

    /** Only the APIs that we know are sure to take a salt. In shadow mode nothing is changed. */
    public static BodyEdit of(
            String target, @Nullable String tenant, @Nullable String model, ServerConfig config, Secret secret) {
        if (config.routing().steering().shadow()) {
            return new BodyEdit(null, null);
        }
        boolean salts = config.tenants().salted() && RequestFormat.forPath(target.replaceFirst("\\?.*", "")) != null;
        return new BodyEdit(model, salts ? own -> secret.salt(Strings.nullToEmpty(tenant), own) : null);
    }

    public boolean isEmpty() {
        return model == null && salt == null;
    }

    /** Null unless the body is a JSON object, or a multipart form that needs only its model. JSON is read as the engines' Python reads it, or a client could dodge its salt. */
    public @Nullable ByteBuffer applyTo(ByteBuffer body) {
        try {
            Layout layout = layoutOf(body);
            Map<String, JsonNode> values = new LinkedHashMap<>();
            if (model != null) {
                values.put(MODEL, TextNode.valueOf(model));
            }
            if (salt != null) {
                Layout.Span own = layout.values().get(SALT);
                values.put(
                        SALT,
                        TextNode.valueOf(salt.apply(own != null && own.value() instanceof String text ? text : "")));
            }
            return spliced(body, splices(layout, values));
        } catch (JsonException notAnObject) {
            ModelField field = salt == null && model != null ? ModelField.in(body) : null;
            if (field == null || model == null || field.formOffset() < 0) {
                return null;
            }
            int from = body.arrayOffset() + body.position() + field.formOffset();
            return spliced(
                    body, List.of(new Splice(from, from + field.name().getBytes(UTF_8).length, model.getBytes(UTF_8))));
        }
    }

    /** Names a data-parallel rank to SGLang's {@code /generate}. Null unless the body is a JSON object. */
    public static @Nullable ByteBuffer withRank(ByteBuffer body, int rank) {
        try {
            return spliced(body, splices(layoutOf(body), Map.of("routed_dp_rank", IntNode.valueOf(rank))));
        } catch (JsonException notAnObject) {
            return null;
        }
    }

    private static Layout layoutOf(ByteBuffer body) throws JsonException {
        return JsonReader.layOut(body.array(), body.arrayOffset() + body.position(), body.remaining());
    }

    private static ByteBuffer spliced(ByteBuffer body, List<Splice> splices) {
        int copied = body.arrayOffset() + body.position();
        int end = copied + body.remaining();
        ByteBuffer edited = ByteBuffer.allocate(body.remaining()
                + splices.stream().mapToInt(splice -> splice.text().length).sum());
        for (Splice splice : splices) {
            edited.put(body.array(), copied, splice.from() - copied).put(splice.text());
            copied = splice.to();
        }
        return edited.put(body.array(), copied, end - copied).flip();
    }

    /** A field that is not there yet is put last. */
    private static List<Splice> splices(Layout layout, Map<String, JsonNode> values) {
        List<Splice> splices = new ArrayList<>();
        values.forEach((key, value) -> {
            String json = value.toString();
            Layout.Span old = layout.values().get(key);
            String field = (layout.values().isEmpty() && splices.isEmpty() ? "\"" : ",\"") + key + "\":" + json;
            splices.add(
                    old == null
                            ? new Splice(layout.end(), layout.end(), field.getBytes(UTF_8))
                            : new Splice(old.from(), old.to(), json.getBytes(UTF_8)));
        });
        splices.sort(Comparator.comparingInt(Splice::from));
        return splices;
    }
}
