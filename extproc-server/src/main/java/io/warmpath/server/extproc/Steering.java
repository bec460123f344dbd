package io.warmpath.server.extproc;

import com.google.protobuf.ByteString;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.config.core.v3.HeaderValue;
import io.envoyproxy.envoy.config.core.v3.HeaderValueOption;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.prompt.render.RequestFormat;
import java.util.List;
import java.util.StringJoiner;

/** The headers through which a decision reaches Envoy and the client. */
final class Steering {
    static final String NAMESPACE = "envoy.lb";
    static final String DESTINATION = "x-gateway-destination-endpoint";
    private static final String SERVED = DESTINATION + "-served";
    private static final String PREFILLER = "x-prefiller-host-port";
    static final String RANK = "x-data-parallel-rank";

    /** Removes every header through which a client could choose where its request, or a part of it, is run. */
    static final HeaderMutation STRIP = HeaderMutation.newBuilder()
            .addAllRemoveHeaders(List.of(
                    DESTINATION,
                    RANK,
                    PREFILLER,
                    "x-encoder-hosts-ports",
                    "x-data-parallel-host-port",
                    "x-kv-cache-source-host-port"))
            .build();

    private Steering() {}

    static boolean hasSteeringHeader(HttpHeaders headers) {
        return STRIP.getRemoveHeadersList().stream().anyMatch(name -> HeaderBlock.valueOf(name, headers) != null);
    }

    static HeaderMutation requestHeaders(
            Placement placement, String destinations, boolean rewritesHost, boolean direct) {
        HeaderMutation.Builder headers = STRIP.toBuilder().addSetHeaders(header(DESTINATION, destinations));
        placement.rank().ifPresent(rank -> headers.addSetHeaders(header(RANK, Integer.toString(rank))));
        String prefiller = placement.prefillAddress();
        if (prefiller != null && !direct) {
            headers.addSetHeaders(header(PREFILLER, prefiller));
        }
        if (rewritesHost) {
            headers.addSetHeaders(header(":authority", placement.address()));
        }
        return headers.build();
    }

    /** SGLang's {@code /generate} ignores the rank header. */
    static boolean takesRankInBody(String path) {
        String generate = RequestFormat.GENERATE.path();
        return path.equals(generate) || path.startsWith(generate + "?");
    }

    static String destinations(Placement placement, boolean withFallbacks) {
        StringJoiner destinations = new StringJoiner(",").add(placement.address());
        if (withFallbacks) {
            placement.fallbacks().forEach(destinations::add);
        }
        return destinations.toString();
    }

    /** The address that answered, by the load balancer's word or else the connection's. Empty where the gateway does not say. */
    static String servedBy(ProcessingRequest message) {
        String selected = message.getMetadataContext()
                .getFilterMetadataOrDefault(NAMESPACE, Struct.getDefaultInstance())
                .getFieldsOrDefault(SERVED, Value.getDefaultInstance())
                .getStringValue();
        return !selected.isEmpty()
                ? selected
                : message.getAttributesOrDefault(RequestAttributes.ATTRIBUTES, Struct.getDefaultInstance())
                        .getFieldsOrDefault("upstream.address", Value.getDefaultInstance())
                        .getStringValue();
    }

    /** What {@code --decision-headers} adds to a response. */
    static HeaderMutation explanation(Decision decision) {
        HeaderMutation.Builder headers = HeaderMutation.newBuilder()
                .addSetHeaders(header("x-warmpath-mode", decision.mode().label()))
                .addSetHeaders(header("x-warmpath-reason", decision.reason().label()));
        if (!decision.policyClass().isEmpty()) {
            headers.addSetHeaders(header("x-warmpath-policy-class", decision.policyClass()));
        }
        if (!decision.policyClass().isEmpty() || !decision.waited().isZero()) {
            headers.addSetHeaders(header(
                    "x-warmpath-queued-ms", Long.toString(decision.waited().toMillis())));
        }
        Placement placement = decision.placement();
        if (placement != null) {
            headers.addSetHeaders(header("x-warmpath-worker", placement.address()))
                    .addSetHeaders(header("x-warmpath-prompt-tokens", Integer.toString(decision.promptTokens())))
                    .addSetHeaders(header("x-warmpath-cached-tokens", Integer.toString(decision.cachedTokens())));
            String prefiller = placement.prefillAddress();
            if (prefiller != null) {
                headers.addSetHeaders(header("x-warmpath-prefill-worker", prefiller));
            }
        }
        return headers.build();
    }

    static HeaderValueOption header(String name, String value) {
        return HeaderValueOption.newBuilder()
                .setHeader(HeaderValue.newBuilder().setKey(name).setRawValue(ByteString.copyFromUtf8(value)))
                .setAppendAction(HeaderValueOption.HeaderAppendAction.OVERWRITE_IF_EXISTS_OR_ADD)
                .build();
    }
}
