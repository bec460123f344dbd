package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.gateway.CannotAttachException;
import java.util.Optional;
import java.util.stream.Stream;

/** What Warmpath needs of an EnvoyProxy resource, which all routes of a Gateway share and which we never write. */
final class EnvoyProxySettings {
    private static final String EXT_PROC = "envoy.filters.http.ext_proc";
    private static final String RBAC = "envoy.filters.http.rbac";

    private EnvoyProxySettings() {}

    static void require(EnvoyGatewayPolicies policies, Manifest gateway, LlmRoute route, WarmpathService warmpath) {
        Optional<Manifest> authorizing = Stream.concat(
                        route.rules().stream().flatMap(rule -> policies.on(Kind.SECURITY_POLICY, rule).stream()),
                        policies.inherited(Kind.SECURITY_POLICY).stream())
                .filter(policy -> policy.spec().has("authorization"))
                .findFirst();
        if (authorizing.isEmpty() && warmpath.tls() != WarmpathService.Tls.MUTUAL) {
            return;
        }
        Optional<Manifest> proxy = policies.proxyOf(gateway);
        JsonNode spec = proxy.map(Manifest::spec).orElse(MissingNode.getInstance());
        if (authorizing.isPresent()
                && spec.path("filterOrder").valueStream().noneMatch(EnvoyProxySettings::authorizesFirst)) {
            ObjectNode patch = Trees.object();
            patch.putArray("filterOrder")
                    .addAll(spec.path("filterOrder").valueStream().toList())
                    .addObject()
                    .put("name", RBAC)
                    .put("before", EXT_PROC);
            throw refusal(
                    gateway,
                    proxy,
                    "Envoy Gateway would ask Warmpath before the authorization of " + authorizing.get() + ".",
                    patch);
        }
        if (warmpath.tls() == WarmpathService.Tls.MUTUAL
                && spec.at("/backendTLS/clientCertificateRef").isMissingNode()) {
            ObjectNode patch = Trees.object();
            patch.withObject("/backendTLS/clientCertificateRef")
                    .put("kind", "Secret")
                    .put("name", warmpath.secret());
            throw refusal(
                    gateway,
                    proxy,
                    "Warmpath wants a client's certificate, and the gateway has none. It takes one from a Secret beside its EnvoyProxy.",
                    patch);
        }
    }

    private static boolean authorizesFirst(JsonNode order) {
        String name = order.path("name").asText();
        return (name.equals(RBAC) && order.path("before").asText().equals(EXT_PROC))
                || (name.equals(EXT_PROC) && order.path("after").asText().matches(".*(rbac|ratelimit)"));
    }

    private static CannotAttachException refusal(
            Manifest gateway, Optional<Manifest> proxy, String why, JsonNode spec) {
        return proxy.map(found -> found.refusal(why, spec))
                .orElseGet(() -> gateway.refusal(
                        why + " Name an EnvoyProxy in its infrastructure.parametersRef, with this spec: " + spec));
    }
}
