package io.warmpath.gateway;

/**
 * The names of the Kubernetes resources involved. All are in one namespace.
 *
 * @param route the HTTPRoute that carries LLM traffic
 * @param service Warmpath's Service
 */
public record KubernetesNames(String namespace, String gateway, String route, String service, int port, PickerTls tls) {
    /** What Warmpath's port expects. */
    public enum PickerTls {
        NONE,
        SELF_SIGNED,
        /** A certificate whose signer is {@code ca.crt} in the Secret {@code <service>-client}. */
        SIGNED,
        /** As {@link #SIGNED}, and the gateway presents that Secret's certificate as a client. */
        MUTUAL
    }

    String hostOf(String serviceName) {
        return serviceName + "." + namespace + ".svc.cluster.local";
    }

    /** The template, with these names given. */
    YamlText in(String template) {
        return YamlText.of(template)
                .with("namespace", namespace)
                .with("gateway", gateway)
                .with("route", route)
                .with("service", service)
                .with("port", port)
                .with("host", hostOf(service));
    }
}
