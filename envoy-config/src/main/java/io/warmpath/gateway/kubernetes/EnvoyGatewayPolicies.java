package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds which of the user's policies Envoy Gateway applies. A target takes only one of each kind, the closest and oldest. */
final class EnvoyGatewayPolicies {
    static final String DESTINATION_HEADER = "x-gateway-destination-endpoint";

    /** One of a Gateway's listeners. */
    record Listener(Manifest gateway, String name) {}

    private final Manifests objects;
    private final Manifest route;

    EnvoyGatewayPolicies(Manifests objects, Manifest route) {
        this.objects = objects;
        this.route = route;
    }

    /** Those that the route may be bound to. */
    List<Listener> listeners() {
        return route.spec()
                .path("parentRefs")
                .valueStream()
                .flatMap(parent -> objects
                        .find(Kind.GATEWAY, ObjectName.of(parent, route.id().namespace()))
                        .stream()
                        .flatMap(gateway -> gateway.spec()
                                .path("listeners")
                                .valueStream()
                                .filter(listener ->
                                        listener.path("protocol").asText().startsWith("HTTP"))
                                .filter(listener -> !parent.has("sectionName")
                                        || parent.path("sectionName").equals(listener.path("name")))
                                .filter(listener -> !parent.has("port")
                                        || parent.path("port").equals(listener.path("port")))
                                .map(listener -> new Listener(
                                        gateway, listener.path("name").asText()))))
                .distinct()
                .toList();
    }

    Optional<Manifest> on(Kind kind, Rule rule) {
        return closest(kind, route, rule.name());
    }

    Optional<Manifest> on(Kind kind, Listener listener) {
        return closest(kind, listener.gateway(), listener.name());
    }

    /** Those of the listeners, which a route's own policy replaces or is merged into. */
    List<Manifest> inherited(Kind kind) {
        return listeners().stream()
                .flatMap(listener -> on(kind, listener).stream())
                .distinct()
                .toList();
    }

    private Optional<Manifest> closest(Kind kind, Manifest target, String section) {
        List<Manifest> policies = objects.list(kind, target.id().namespace()).stream()
                .filter(policy -> !policy.isOurs())
                .sorted(Manifest.OLDEST_FIRST)
                .toList();
        return Stream.of(section, "")
                .flatMap(each -> policies.stream().filter(policy -> targets(policy, target, each)))
                .findFirst();
    }

    static Stream<JsonNode> references(Manifest policy) {
        return Stream.concat(
                Stream.of(policy.spec().path("targetRef")).filter(JsonNode::isObject),
                policy.spec().path("targetRefs").valueStream());
    }

    private static boolean targets(Manifest policy, Manifest target, String section) {
        Predicate<JsonNode> ofKind =
                reference -> reference.path("kind").asText().equals(target.kind().label);
        return references(policy)
                        .filter(ofKind)
                        .anyMatch(reference -> reference
                                        .path("name")
                                        .asText()
                                        .equals(target.id().name())
                                && reference.path("sectionName").asText().equals(section))
                || (section.isEmpty()
                        && policy.spec()
                                .path("targetSelectors")
                                .valueStream()
                                .filter(ofKind)
                                .anyMatch(selector -> selects(selector, target.labels())));
    }

    private static boolean selects(JsonNode selector, JsonNode labels) {
        return Manifest.selects(selector.path("matchLabels"), labels)
                && selector.path("matchExpressions").valueStream().allMatch(expression -> {
                    JsonNode label = labels.path(expression.path("key").asText());
                    String operator = expression.path("operator").asText();
                    boolean holds = !label.isMissingNode()
                            && (!operator.endsWith("In")
                                    || Trees.texts(expression.path("values")).contains(label.asText()));
                    return holds != operator.contains("Not");
                });
    }

    /** The settings of a Gateway's Envoy: its own, or else its class's. */
    Optional<Manifest> proxyOf(Manifest gateway) {
        return Stream.concat(
                        Stream.of(gateway.spec().at("/infrastructure/parametersRef")),
                        objects
                                .find(
                                        Kind.GATEWAY_CLASS,
                                        new ObjectName(
                                                "",
                                                gateway.spec()
                                                        .path("gatewayClassName")
                                                        .asText()))
                                .stream()
                                .map(found -> found.spec().path("parametersRef")))
                .filter(JsonNode::isObject)
                .findFirst()
                .map(reference -> objects.require(
                        Kind.ENVOY_PROXY,
                        ObjectName.of(reference, gateway.id().namespace()),
                        gateway + " takes its settings from it."));
    }

    static boolean calls(Manifest policy, JsonNode processor, ObjectName warmpath) {
        return processor
                .path("backendRefs")
                .valueStream()
                .anyMatch(backend ->
                        ObjectName.of(backend, policy.id().namespace()).equals(warmpath));
    }

    static boolean obeysHeader(Manifest policy) {
        return policy.spec()
                .at("/loadBalancer/endpointOverride")
                .findValuesAsText("header")
                .contains(DESTINATION_HEADER);
    }

    /** Throws while a policy of the user's still holds a part for Warmpath. Clients could steer by what is left. */
    static void requireDetached(Manifests objects, Manifest route, ObjectName warmpath) {
        EnvoyGatewayPolicies policies = new EnvoyGatewayPolicies(objects, route);
        for (Rule rule : Rule.of(route)) {
            policies.on(Kind.BACKEND_POLICY, rule)
                    .filter(EnvoyGatewayPolicies::obeysHeader)
                    .ifPresent(policy -> {
                        throw policy.refusal(
                                "it still obeys Warmpath's header.",
                                Trees.parse("loadBalancer: {endpointOverride: null}"));
                    });
            policies.on(Kind.EXTENSION_POLICY, rule).ifPresent(policy -> {
                List<JsonNode> others = policy.spec()
                        .path("extProc")
                        .valueStream()
                        .filter(processor -> !calls(policy, processor, warmpath))
                        .toList();
                if (others.size() < policy.spec().path("extProc").size()) {
                    ObjectNode patch = Trees.object();
                    patch.putArray("extProc").addAll(others);
                    throw policy.refusal("it still calls Warmpath.", patch);
                }
            });
        }
    }
}
