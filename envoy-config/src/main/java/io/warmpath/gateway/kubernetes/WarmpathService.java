package io.warmpath.gateway.kubernetes;

import org.jspecify.annotations.Nullable;

/**
 * The Warmpath that a gateway is to call.
 *
 * @param pool null for its default one
 * @param hasWorkerCertificate whether it shows workers a certificate, as a strict mesh demands
 */
public record WarmpathService(
        ObjectName id, int port, Tls tls, @Nullable String pool, boolean shadow, boolean hasWorkerCertificate) {
    /** What Warmpath's port expects. */
    public enum Tls {
        NONE,
        SELF_SIGNED,
        /** A certificate whose signer is {@code ca.crt} in the Secret {@code <service>-client}. */
        SIGNED,
        /** As {@link #SIGNED}, and the gateway presents that Secret's certificate as a client. */
        MUTUAL
    }

    /** The port of the Service that leads to this one of the pods'. */
    public static int portOf(Manifest service, int podPort) {
        return service.spec()
                .path("ports")
                .valueStream()
                .filter(port -> port.path("name").asText().equals("grpc")
                        || port.path("targetPort").asInt(port.path("port").asInt()) == podPort)
                .map(port -> port.path("port").asInt())
                .findFirst()
                .orElseThrow(() -> service.refusal(
                        "it has no port named grpc, and none that leads to Warmpath's port " + podPort + "."));
    }

    String secret() {
        return id.name() + "-client";
    }
}
