package io.warmpath.gateway;

import java.util.Map;

/** The listener that clients reach, with its limits and its filters. */
final class Listener {

    private static final String LISTENER = """
            - name: gateway
              address: ${address}
              per_connection_buffer_limit_bytes: ${maxBody}  # the largest request body
              filter_chains:
              - filters:
                - name: envoy.filters.network.http_connection_manager
                  typed_config:
                    '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                    stat_prefix: gateway
                    use_remote_address: true
                    generate_request_id: false  # engines name a request after the client's x-request-id
                    http2_protocol_options: {initial_stream_window_size: ${window}}  # HTTP/2's limit on a body
                    request_headers_timeout: 60s
                    request_timeout: 300s  # for the upload alone
                    stream_idle_timeout: 3600s  # an answer that is not streamed is silent until it is complete
                    # Routes match the path as the engine will read it.
                    normalize_path: true
                    merge_slashes: true
                    path_with_escaped_slashes_action: UNESCAPE_AND_FORWARD
                    ${stripping}
                    ${accessLogs}
                    route_config:
                      virtual_hosts:
                      ${virtualHost}
                    http_filters:
                    ${processorFilter}
                    - name: envoy.filters.http.router
                      typed_config:
                        '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                        suppress_envoy_headers: true
            """;

    private Listener() {}

    static String yaml(GatewayDescription gateway) {
        FilterOptions options = gateway.options();
        boolean steered = gateway.processor() != null;
        return YamlText.fill(
                LISTENER,
                Map.of(
                        "address", YamlText.address(gateway.listen()),
                        "maxBody", options.maxBodyBytes(),
                        "window", options.streamWindowBytes(),
                        "stripping",
                                SteeringHeaders.stripping(
                                        "- remove_on_match: {key_matcher: {prefix: x-envoy-}}  # nor its retries"),
                        "accessLogs", steered ? AccessLogs.yaml(options) : "",
                        "virtualHost", Routes.virtualHosts(gateway),
                        "processorFilter", steered ? ProcessorFilter.yaml(options) : ""));
    }
}
