package io.warmpath.gateway;

import java.util.HashMap;
import java.util.Map;

/**
 * What things are called in a cluster. All are in one namespace.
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
        /** The same, and the gateway shows that Secret's certificate. */
        MUTUAL
    }

    String hostOf(String serviceName) {
        return serviceName + "." + namespace + ".svc.cluster.local";
    }

    /** Fills in these names, and the given values. */
    String fill(String template, Map<String, ?> more) {
        Map<String, Object> values = new HashMap<>(more);
        values.putAll(Map.of(
                "namespace",
                namespace,
                "gateway",
                gateway,
                "route",
                route,
                "service",
                service,
                "port",
                port,
                "host",
                hostOf(service)));
        return YamlText.fill(template, values);
    }
}
