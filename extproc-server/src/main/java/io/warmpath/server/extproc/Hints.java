package io.warmpath.server.extproc;

import com.google.common.base.Strings;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.warmpath.api.QueueHints;
import org.jspecify.annotations.Nullable;

/** Reads a request's class, tenant and priorities from its headers, and from what only the operator can set. */
final class Hints {
    private static final String NAMESPACE = "warmpath";
    private static final String ATTRIBUTES = "envoy.filters.http.ext_proc";

    private Hints() {}

    static QueueHints of(ProcessingRequest message) {
        HttpHeaders headers = message.getRequestHeaders();
        String assigned = operators("policy_class", message);
        String asked = first(headers, "x-warmpath-policy-class", "x-dynamo-meta-policy-class");
        if (assigned == null && asked == null) {
            // llm-d serves an objective that it does not know, so this must not be refused either.
            assigned = first(headers, "x-llm-d-inference-objective", "x-gateway-inference-objective");
        }
        String tenant = operators("tenant", message);
        String priority = first(headers, "x-dynamo-request-priority");
        String strictPriority = first(headers, "x-dynamo-request-strict-priority");
        return new QueueHints(
                asked,
                assigned,
                tenant != null
                        ? tenant
                        : first(headers, "x-llm-d-inference-fairness-id", "x-gateway-inference-fairness-id"),
                priority == null ? null : Ints.tryParse(priority),
                strictPriority == null || strictPriority.startsWith("-") ? null : Longs.tryParse(strictPriority));
    }

    /** From the route's metadata, which Envoy sends as an attribute, or else from an earlier filter's. */
    private static @Nullable String operators(String key, ProcessingRequest message) {
        Struct none = Struct.getDefaultInstance();
        String onRoute = text(
                message.getAttributesOrDefault(ATTRIBUTES, none),
                "xds.route_metadata.filter_metadata." + NAMESPACE + "." + key);
        return onRoute != null
                ? onRoute
                : text(message.getMetadataContext().getFilterMetadataOrDefault(NAMESPACE, none), key);
    }

    private static @Nullable String text(Struct struct, String key) {
        return Strings.emptyToNull(
                struct.getFieldsOrDefault(key, Value.getDefaultInstance()).getStringValue());
    }

    private static @Nullable String first(HttpHeaders headers, String... names) {
        for (String name : names) {
            String value = HeaderBlock.valueOf(name, headers);
            if (value != null && !value.isEmpty()) {
                return value;
            }
        }
        return null;
    }
}
