package io.warmpath.server.extproc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.warmpath.server.pools.ModelDirectory;
import java.net.URLDecoder;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Answers {@code GET /v1/models} and {@code /v1/models/NAME} for a whole route, where a worker would know only its own. */
final class ModelListing {
    private static final String PATH = "/v1/models";
    private static final Pattern IN_TARGET = Pattern.compile("^/v1/models/([^?]+)|[?&]model=([^&]+)");

    private ModelListing() {}

    /** The model that a path or its query names, if any. */
    static @Nullable String modelIn(String target) {
        Matcher named = IN_TARGET.matcher(target);
        try {
            return named.find()
                    ? URLDecoder.decode(
                            named.group(1) != null ? named.group(1).replace("+", "%2B") : named.group(2), UTF_8)
                    : null;
        } catch (IllegalArgumentException badEscape) {
            return null;
        }
    }

    static boolean isAskedFor(String target) {
        return target.startsWith(PATH)
                && (target.length() == PATH.length() || "/?".indexOf(target.charAt(PATH.length())) >= 0);
    }

    /** Null if we do not know the answer. */
    static @Nullable ProcessingResponse reply(HeaderBlock request, ModelDirectory models) {
        boolean anyOrigin = request.hasOrigin() && models.allowsAnyOrigin();
        if (request.hasOrigin() && !anyOrigin && !models.dependsOnModel()) {
            return null; // only a worker knows which origins it allows
        }
        String name = request.path().startsWith(PATH + "/") ? modelIn(request.path()) : null;
        Map<String, JsonNode> cards = models.cards();
        ObjectNode answer;
        if (name == null && !cards.isEmpty()) {
            answer = JsonNodeFactory.instance.objectNode().put("object", "list");
            answer.putArray("data").addAll(cards.values());
        } else if (name != null && cards.get(models.servedName(name)) instanceof ObjectNode card) {
            answer = card.deepCopy().put("id", name);
        } else {
            return null;
        }
        HeaderMutation.Builder headers = HeaderMutation.newBuilder();
        return Replies.immediate(200, answer, anyOrigin ? Replies.forAnyOrigin(headers) : headers, "warmpath_models")
                .build();
    }
}
