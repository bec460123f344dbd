package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.gateway.YamlText;
import java.util.Map;

/** Lets Envoy Gateway reach Warmpath in another namespace, or over TLS. */
final class EnvoyGatewayAccess {
    private static final String GRANT = """
            spec:
              from:
              - {group: gateway.envoyproxy.io, kind: EnvoyExtensionPolicy, namespace: ${namespace}}
              ${routes}
              to: [{group: '', kind: Service, name: ${name}}]
            """;

    private static final String TLS = """
            spec:
              targetRefs: [{group: '', kind: Service, name: ${name}}]
              validation:
                hostname: ${host}
                caCertificateRefs: [{group: '', kind: Secret, name: ${secret}}]
            """;

    private static final String UNMATCHED_ROUTE = """
            spec:
              parentRefs: ${parents}
              hostnames: ${hostnames}
              rules:
              - matches: [{headers: [{type: RegularExpression, name: x-warmpath-never, value: 'a^'}]}]  # no request does
                backendRefs: [{name: ${name}, namespace: ${namespace}, port: ${port}}]
            """;

    private EnvoyGatewayAccess() {}

    static void add(Request request, Plan plan) {
        WarmpathService warmpath = request.warmpath();
        ObjectName service = warmpath.id();
        Manifest route = request.route().manifest();
        String name = YamlText.quoted(service.name());
        String namespace = route.id().namespace();
        boolean isMutual = warmpath.tls() == WarmpathService.Tls.MUTUAL;
        if (!service.namespace().equals(namespace)) {
            String routes = isMutual
                    ? "- {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: " + YamlText.quoted(namespace)
                            + "}"
                    : "";
            plan.share(
                    Kind.REFERENCE_GRANT,
                    new ObjectName(service.namespace(), "warmpath." + namespace + "." + service.name()),
                    YamlText.of(GRANT)
                            .with("name", name)
                            .with("namespace", YamlText.quoted(namespace))
                            .with("routes", routes)
                            .fill(),
                    "lets namespace " + namespace + " call Warmpath");
        }
        boolean hasOwnTls = request.objects().list(Kind.BACKEND_TLS_POLICY, service.namespace()).stream()
                .anyMatch(policy -> !policy.isOurs()
                        && EnvoyGatewayPolicies.references(policy)
                                .anyMatch(target -> target.path("name").asText().equals(service.name())));
        if (warmpath.tls() != WarmpathService.Tls.NONE && !hasOwnTls) {
            plan.share(
                    Kind.BACKEND_TLS_POLICY,
                    request.name(service.namespace(), service.name()),
                    YamlText.of(TLS)
                            .with("name", name)
                            .with("host", service.host())
                            .with("secret", warmpath.secret())
                            .fill(),
                    "calls Warmpath over TLS");
            plan.warn("Create the Secret " + service.namespace() + "/" + warmpath.secret()
                    + " first, with ca.crt. Without it the route answers 500.");
        }
        if (isMutual) {
            JsonNode hostnames = route.spec().path("hostnames");
            String body = YamlText.of(UNMATCHED_ROUTE)
                    .with("parents", route.spec().path("parentRefs"))
                    .with("hostnames", hostnames.isEmpty() ? "[]" : hostnames)
                    .with("name", name)
                    .with("namespace", YamlText.quoted(service.namespace()))
                    .with("port", warmpath.port())
                    .fill();
            plan.add(
                    Kind.HTTP_ROUTE,
                    new ObjectName(
                            namespace, "warmpath-certificate." + route.id().name()),
                    body,
                    Map.of(),
                    "matches no request. Envoy Gateway sends Envoy its client certificate only if a route needs it");
        }
    }
}
