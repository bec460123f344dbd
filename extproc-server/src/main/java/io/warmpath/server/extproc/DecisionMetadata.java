package io.warmpath.server.extproc;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.warmpath.api.Placement;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.observe.Decided;
import io.warmpath.server.observe.Ending;
import org.jspecify.annotations.Nullable;

/**
 * A decision as dynamic metadata, for Envoy's load balancer, stats and logs. All of it is under {@code envoy.lb}, the
 * only namespace that Istio lets a picker write.
 */
final class DecisionMetadata {
    private DecisionMetadata() {}

    /** @param destinations null if the gateway is to choose */
    static Struct of(Decided decided, @Nullable String destinations) {
        RoutingDecision decision = decided.decision();
        Struct.Builder fields = Struct.newBuilder()
                .putFields("pool", text(decided.pool()))
                .putFields("model", text(decision.baseModel()))
                .putFields("mode", text(decision.mode().label()))
                .putFields("reason", text(decision.reason().label()))
                .putFields("prompt_tokens", number(decision.promptTokens()))
                .putFields("cached_tokens", number(decision.cachedTokens()))
                .putFields("routing_us", number(decided.routingNanos() / 1000))
                .putFields("queue_ms", number(decision.waited().toMillis()));
        if (!decision.policyClass().isEmpty()) {
            fields.putFields("policy_class", text(decision.policyClass()));
        }
        Struct.Builder namespace = Struct.newBuilder();
        Placement placement = decision.placement();
        if (placement != null) {
            fields.putFields(destinations == null ? "shadow_worker" : "worker", text(placement.address()));
        }
        if (destinations != null) {
            namespace.putFields(Steering.DESTINATION, text(destinations));
        }
        return under("warmpath", fields, namespace);
    }

    /** What a watched response has shown so far. It has a key of its own, since Envoy replaces a key's whole value. */
    static Struct of(Ending response) {
        Struct.Builder fields = Struct.newBuilder();
        if (response.firstTokenNanos() != Ending.UNSEEN) {
            fields.putFields("first_token_ms", number(response.firstTokenNanos() / 1_000_000));
        }
        if (response.tokenNanos() != Ending.UNSEEN) {
            fields.putFields("per_token_us", number(response.tokenNanos() / 1000));
        }
        if (response.cachedTokens() != Ending.UNSEEN) {
            fields.putFields("prompt_tokens", number(response.promptTokens()))
                    .putFields("cached_tokens", number(response.cachedTokens()));
        }
        return under("warmpath_sample", fields, Struct.newBuilder());
    }

    private static Struct under(String key, Struct.Builder fields, Struct.Builder namespace) {
        namespace.putFields(key, Value.newBuilder().setStructValue(fields).build());
        return Struct.newBuilder()
                .putFields(
                        Steering.NAMESPACE,
                        Value.newBuilder().setStructValue(namespace).build())
                .build();
    }

    private static Value text(String text) {
        return Value.newBuilder().setStringValue(text).build();
    }

    private static Value number(long number) {
        return Value.newBuilder().setNumberValue((double) number).build();
    }
}
