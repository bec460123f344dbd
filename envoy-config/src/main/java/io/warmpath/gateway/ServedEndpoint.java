package io.warmpath.gateway;

/**
 * Tells Warmpath which worker answered, which after a retry is not the one it chose. From 1.38 the load balancer writes
 * that into metadata. Before, a route writes it into a response header, and a filter moves it to the same place.
 */
final class ServedEndpoint {
    private static final String IN_POLICY =
            "selected_host_key: {key: envoy.lb, path: [{key: x-gateway-destination-endpoint-served}]}";

    private static final String ON_ROUTE = """
            response_headers_to_add:
            - header: {key: x-gateway-destination-endpoint-served, value: '%UPSTREAM_REMOTE_ADDRESS%'}
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
            """;

    static final String FILTER = """
            name: envoy.filters.http.header_to_metadata
            # Tells Warmpath, and not the client, which worker answered. Responses pass the filters from last to first.
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
              response_rules:
              - header: x-gateway-destination-endpoint-served
                on_header_present: {metadata_namespace: envoy.lb, key: x-gateway-destination-endpoint-served}
                remove: true
            """;

    private ServedEndpoint() {}

    static String inPolicy(EnvoyVersion version) {
        return version.reportsServedEndpoint() ? IN_POLICY : "";
    }

    static String onRoute(EnvoyVersion version) {
        return version.reportsServedEndpoint() ? "" : ON_ROUTE;
    }
}
