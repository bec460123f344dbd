package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** Headers by which a gateway, an engine or an engine's sidecar is told where to send a request. */
public final class SteeringHeaders {
    public static final List<String> NAMES = List.of(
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

    /** A line for each header: the prefix, then the header's name. */
    public static String each(String prefix) {
        return NAMES.stream().map(name -> prefix + name).collect(joining("\n"));
    }

    /** The part of a connection manager that removes these headers, then applies the mutations in {@code more}. */
    static String stripping(String more) {
        return YamlText.of(STRIPPING)
                .with("removals", each("- remove: "))
                .with("more", more)
                .fill();
    }
}
