package io.warmpath.server.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Strings;
import io.warmpath.prompt.ModelField;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonReader;
import io.warmpath.prompt.json.Layout;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.server.config.ServerConfig;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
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
            Layout layout = JsonReader.layOut(body);
            Map<String, String> values = new LinkedHashMap<>();
            if (model != null) {
                values.put(MODEL, TextNode.valueOf(model).toString());
            }
            if (salt != null) {
                values.put(
                        SALT,
                        TextNode.valueOf(salt.apply(layout.values().get(SALT) instanceof String own ? own : ""))
                                .toString());
            }
            return layout.splicer().with(values);
        } catch (JsonException notAnObject) {
            ModelField field = salt == null && model != null ? ModelField.in(body) : null;
            if (field == null || model == null || field.formOffset() < 0) {
                return null;
            }
            byte[] name = model.getBytes(UTF_8);
            int rest = field.formOffset() + field.name().getBytes(UTF_8).length;
            return ByteBuffer.allocate(body.remaining() + name.length)
                    .put(body.slice(body.position(), field.formOffset()))
                    .put(name)
                    .put(body.slice(body.position() + rest, body.remaining() - rest))
                    .flip();
        }
    }

    /** Names a data-parallel rank to SGLang's {@code /generate}. Null unless the body is a JSON object. */
    public static @Nullable ByteBuffer withRank(ByteBuffer body, int rank) {
        try {
            return JsonReader.layOut(body).splicer().with(Map.of("routed_dp_rank", Integer.toString(rank)));
        } catch (JsonException notAnObject) {
            return null;
        }
    }
}
