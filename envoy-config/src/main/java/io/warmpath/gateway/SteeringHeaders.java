package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;

/** Headers by which a gateway, an engine or an engine's sidecar is told where to send a request. */
final class SteeringHeaders {
    static final List<String> NAMES = List.of(
            "x-gateway-destination-endpoint",
            "x-data-parallel-rank",
            "x-data-parallel-host-port",
            "x-prefiller-host-port",
            "x-encoder-hosts-ports",
            "x-kv-cache-source-host-port",
            "x-envoy-original-dst-host");

    private static final String STRIPPING = """
            # A client does not choose its destination, even while Warmpath is down.
            early_header_mutation_extensions:
            - name: envoy.http.early_header_mutation.header_mutation
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                mutations:
                ${removals}
                ${more}
            """;

    private SteeringHeaders() {}

    /** The part of a connection manager that removes them, and makes further mutations. */
    static String stripping(String more) {
        return YamlText.fill(
                STRIPPING,
                Map.of(
                        "removals",
                        NAMES.stream().map(name -> "- remove: " + name).collect(joining("\n")),
                        "more",
                        more));
    }
}
