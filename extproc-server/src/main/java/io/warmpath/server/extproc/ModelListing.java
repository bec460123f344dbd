package io.warmpath.server.extproc;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.warmpath.settings.SteeringSettings;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Answers {@code GET /v1/models} for a whole pool, where a worker would list only its own. */
final class ModelListing {
    private ModelListing() {}

    static boolean isAskedFor(String path, HttpHeaders headers) {
        return (path.equals("/v1/models") || path.startsWith("/v1/models?"))
                && "GET".equals(HeaderBlock.valueOf(":method", headers));
    }

    /** Null if we know of none. A model that a request would wait for is listed too. */
    static @Nullable ProcessingResponse reply(Map<String, JsonNode> listed, SteeringSettings steering) {
        Map<String, JsonNode> cards = new TreeMap<>(listed);
        steering.waitByModel().forEach((model, wait) -> {
            if (!wait.isZero()) {
                cards.putIfAbsent(
                        model,
                        JsonNodeFactory.instance
                                .objectNode()
                                .put("id", model)
                                .put("object", "model")
                                .put("created", 0)
                                .put("owned_by", "warmpath"));
            }
        });
        if (cards.isEmpty()) {
            return null;
        }
        ObjectNode list = JsonNodeFactory.instance.objectNode().put("object", "list");
        list.putArray("data").addAll(cards.values());
        return Replies.immediate(200, list, HeaderMutation.newBuilder(), "warmpath_models")
                .build();
    }
}
