package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of Kubernetes object that {@code attach} reads or writes. */
public enum Kind {
    SERVICE("Service", "v1"),
    CONFIG_MAP("ConfigMap", "v1"),
    POD("Pod", "v1"),
    DEPLOYMENT("Deployment", "apps/v1"),
    DAEMON_SET("DaemonSet", "apps/v1"),
    ROLE("Role", "rbac.authorization.k8s.io/v1"),
    ROLE_BINDING("RoleBinding", "rbac.authorization.k8s.io/v1"),
    GATEWAY_CLASS("GatewayClass", "gateway.networking.k8s.io/v1"),
    GATEWAY("Gateway", "gateway.networking.k8s.io/v1"),
    HTTP_ROUTE("HTTPRoute", "gateway.networking.k8s.io/v1"),
    REFERENCE_GRANT("ReferenceGrant", "gateway.networking.k8s.io/v1beta1"),
    BACKEND_TLS_POLICY("BackendTLSPolicy", "gateway.networking.k8s.io/v1"),
    INFERENCE_POOL("InferencePool", "inference.networking.k8s.io/v1"),
    ISTIO_GATEWAY("Gateway", "networking.istio.io/v1"),
    VIRTUAL_SERVICE("VirtualService", "networking.istio.io/v1"),
    DESTINATION_RULE("DestinationRule", "networking.istio.io/v1"),
    ENVOY_FILTER("EnvoyFilter", "networking.istio.io/v1alpha3"),
    PEER_AUTHENTICATION("PeerAuthentication", "security.istio.io/v1"),
    ENVOY_PROXY("EnvoyProxy", "gateway.envoyproxy.io/v1alpha1"),
    SECURITY_POLICY("SecurityPolicy", "gateway.envoyproxy.io/v1alpha1"),
    EXTENSION_POLICY("EnvoyExtensionPolicy", "gateway.envoyproxy.io/v1alpha1"),
    BACKEND_POLICY("BackendTrafficPolicy", "gateway.envoyproxy.io/v1alpha1"),
    CLIENT_POLICY("ClientTrafficPolicy", "gateway.envoyproxy.io/v1alpha1");

    final String label;
    final String apiVersion;

    Kind(String label, String apiVersion) {
        this.label = label;
        this.apiVersion = apiVersion;
    }

    /** Of any version of its group. */
    static Optional<Kind> of(JsonNode object) {
        String group = groupOf(object.path("apiVersion").asText());
        return Stream.of(values())
                .filter(kind -> kind.label.equals(object.path("kind").asText())
                        && groupOf(kind.apiVersion).equals(group))
                .findFirst();
    }

    private static String groupOf(String apiVersion) {
        return apiVersion.substring(0, Math.max(0, apiVersion.indexOf('/')));
    }

    /** As kubectl and RBAC name it. */
    public String resource() {
        return plural() + (apiVersion.contains("/") ? "." + groupOf(apiVersion) : "");
    }

    /** Where the API server lists them. Without a namespace, it lists all. */
    public String path(@Nullable String namespace) {
        return (apiVersion.contains("/") ? "/apis/" : "/api/") + apiVersion
                + (namespace == null || this == GATEWAY_CLASS ? "" : "/namespaces/" + namespace) + "/" + plural();
    }

    private String plural() {
        return label.toLowerCase(Locale.ROOT).replaceFirst("(?<!a)y$", "ie").replaceFirst("ss$", "sse") + "s";
    }
}
