package io.warmpath.gateway.kubernetes;

import io.warmpath.gateway.YamlText;

/** Writes the patches of Istio's EnvoyFilters. */
final class EnvoyFilters {
    static final String ROUTER = "envoy.filters.http.router";

    /** The filter that Istio adds for InferencePools. */
    static final String PICKER = "envoy.filters.http.ext_proc";

    private static final String SPEC = """
            spec:
              ${selection}
              priority: 1000000  # after your own EnvoyFilters, so that their filters run before Warmpath
              configPatches:
              ${patches}
            """;

    private static final String PATCH = """
            - applyTo: ${target}
              match:
                context: GATEWAY
                ${match}
              patch:
                operation: ${operation}
                value:
                  ${value}
            """;

    private static final String FILTER_MATCH = """
            listener:
              filterChain:
                filter:
                  name: envoy.filters.network.http_connection_manager
                  ${subFilter}
            """;

    private static final String MANAGER = """
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              access_log:
              ${loggers}
            """;

    private static final String PICKER_ATTRIBUTES = """
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              request_attributes: [xds.route_metadata.filter_metadata.warmpath.pool]
              response_attributes: [upstream.address]  # the worker that answered
            """;

    private EnvoyFilters() {}

    static String spec(IstioProxy proxy, String patches) {
        return YamlText.of(SPEC)
                .with("selection", proxy.selection())
                .with("patches", patches)
                .fill();
    }

    static String insertBefore(String next, String filter) {
        return patch("HTTP_FILTER", filterMatch("subFilter: {name: " + next + "}"), "INSERT_BEFORE", filter);
    }

    static String onRoute(String route, String value) {
        return patch(
                "HTTP_ROUTE",
                "routeConfiguration: {vhost: {route: {name: " + YamlText.quoted(route) + "}}}",
                "MERGE",
                value);
    }

    static String onCluster(String match, String value) {
        return patch("CLUSTER", "cluster: {" + match + "}", "MERGE", value);
    }

    static String loggers(String items) {
        return patch(
                "NETWORK_FILTER",
                filterMatch(""),
                "MERGE",
                YamlText.of(MANAGER).with("loggers", items).fill());
    }

    static String pickerAttributes() {
        return patch("HTTP_FILTER", filterMatch("subFilter: {name: " + PICKER + "}"), "MERGE", PICKER_ATTRIBUTES);
    }

    private static String filterMatch(String subFilter) {
        return YamlText.of(FILTER_MATCH).with("subFilter", subFilter).fill();
    }

    private static String patch(String target, String match, String operation, String value) {
        return YamlText.of(PATCH)
                .with("target", target)
                .with("match", match)
                .with("operation", operation)
                .with("value", value)
                .fill();
    }
}
