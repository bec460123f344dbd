package io.warmpath.gateway;

import java.time.Duration;
import java.util.Map;

/** The ext_proc filter that calls Warmpath. */
final class ProcessorFilter {
    /** Switches the filter on for the route that it is put in. */
    static final String ENABLE_ON_ROUTE = """
            typed_per_filter_config:
              warmpath:
                '@type': type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
                overrides: {}
            """;

    private static final Duration LONGEST_MESSAGE_TIMEOUT = Duration.ofHours(1);

    private static final String FILTER = """
            - name: warmpath
              disabled: true  # except on routes that ask for it
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                grpc_service: {envoy_grpc: {cluster_name: warmpath}}
                failure_mode_allow: true  # without Warmpath, workers take turns
                metadata_options:
                  receiving_namespaces: {untyped: [envoy.lb]}
                  forwarding_namespaces: {untyped: [envoy.lb, warmpath]}
                request_attributes:  # a route's metadata can fix its requests' policy class and tenant
                - xds.route_metadata.filter_metadata.warmpath.policy_class
                - xds.route_metadata.filter_metadata.warmpath.tenant
                ${mode}
            """;

    private static final String BUFFERED = """
            message_timeout: ${messageTimeout}
            max_message_timeout: 3600s  # Warmpath extends the timer of a request that waits in a policy class
            allow_mode_override: true  # Warmpath skips bodies it has no room for, and watches some responses
            processing_mode:
              request_header_mode: SEND
              request_body_mode: BUFFERED
              response_header_mode: SEND
              response_body_mode: NONE
              response_trailer_mode: SEND  # keeps the stream, and so the worker's load, until the response ends
            """;

    private static final String DUPLEX = """
            processing_mode:
              request_header_mode: SEND
              request_body_mode: FULL_DUPLEX_STREAMED
              request_trailer_mode: SEND
              response_header_mode: SEND
              response_body_mode: FULL_DUPLEX_STREAMED
              response_trailer_mode: SEND
            """;

    private ProcessorFilter() {}

    static String yaml(GatewayDescription gateway) {
        String mode = switch (gateway.bodyMode()) {
            case BUFFERED ->
                YamlText.fill(BUFFERED, Map.of("messageTimeout", YamlText.seconds(messageTimeout(gateway))));
            case DUPLEX -> DUPLEX;
        };
        return YamlText.fill(FILTER, Map.of("mode", mode)) + ServedEndpoint.filter(gateway.envoyVersion());
    }

    /** Leaves room for a wait for one of Warmpath's threads, the decision itself, and the transfer of a large body. */
    private static Duration messageTimeout(GatewayDescription gateway) {
        Duration timeout = gateway.routingDeadline().multipliedBy(2).plusSeconds(1);
        return timeout.compareTo(LONGEST_MESSAGE_TIMEOUT) < 0 ? timeout : LONGEST_MESSAGE_TIMEOUT;
    }
}
