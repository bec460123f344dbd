package io.warmpath.gateway;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How Envoy speaks TLS to a cluster. The files are on Envoy's host.
 *
 * @param ca null to accept any certificate
 */
public record ClientTls(
        @Nullable Path ca, @Nullable Path cert, @Nullable Path key) {
    private static final String SOCKET = """
            transport_socket:
              name: envoy.transport_sockets.tls
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
                common_tls_context:
                  alpn_protocols: [${protocol}]
                  tls_params: {tls_maximum_protocol_version: TLSv1_3}
                  ${trust}
                  ${identity}
            """;

    static String socket(@Nullable ClientTls tls, String protocol) {
        if (tls == null) {
            return "";
        }
        String identity = tls.cert == null || tls.key == null
                ? ""
                : "tls_certificates: [{certificate_chain: " + file(tls.cert) + ", private_key: " + file(tls.key) + "}]";
        return YamlText.of(SOCKET)
                .with("protocol", protocol)
                .with("trust", tls.ca == null ? "" : "validation_context: {trusted_ca: " + file(tls.ca) + "}")
                .with("identity", identity)
                .fill();
    }

    private static String file(Path path) {
        return "{filename: " + YamlText.quoted(path) + "}";
    }
}
