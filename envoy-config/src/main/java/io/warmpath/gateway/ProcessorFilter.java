package io.warmpath.gateway;

import java.math.BigDecimal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The ext_proc filter that calls Warmpath. */
final class ProcessorFilter {
    private static final String ENABLE = """
            typed_per_filter_config:
              warmpath:
                '@type': type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
                overrides: ${overrides}
            """;

    private static final String FILTER = """
            name: ${name}
            ${disabled}
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              grpc_service:
                envoy_grpc: ${target}
                ${announcement}
              ${failureMode}
              metadata_options:
                receiving_namespaces: {untyped: [envoy.lb]}
                forwarding_namespaces: {untyped: [${forwarded}]}
              request_attributes:  # a route's metadata can fix its requests' pool, policy class and tenant
              - xds.route_metadata.filter_metadata.warmpath.pool
              - xds.route_metadata.filter_metadata.warmpath.policy_class
              - xds.route_metadata.filter_metadata.warmpath.tenant
              response_attributes: [upstream.address]  # the worker that answered
              ${steering}
              ${timers}
              ${mode}
            """;

    private static final String REROUTE =
            "route_cache_action: CLEAR  # so that a steered request takes the route for such\n";
    private static final String MAY_REWRITE_HOST =
            "mutation_rules: {allow_all_routing: true}  # or Envoy would ignore the new host\n";

    private static final String ANNOUNCEMENT = "initial_metadata: [{key: x-warmpath-steering, value: host-header}]";

    private static final String TIMERS = """
            message_timeout: ${messageTimeout}
            max_message_timeout: 3600s  # Warmpath extends the timer of a request that waits there
            allow_mode_override: true  # Warmpath skips bodies it has no room for, and watches some responses
            """;

    private static final String BUFFERED = """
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

    /** As items of {@code http_filters}. */
    static String yaml(GatewayDescription gateway) {
        FilterOptions options = gateway.options();
        boolean byModel = ModelRoutes.areNeeded(gateway);
        String filter = filter(options, "{cluster_name: warmpath}", byModel)
                .with("name", "warmpath")
                .with("disabled", "disabled: true  # except on routes that ask for it")
                .with("mode", mode(options))
                .fill();
        return YamlText.item(filter) + (byModel ? YamlText.item(ModelRoutes.FILTER) : "");
    }

    /** A filter that sends nothing until a route gives it a {@link #mode}. A disabled one would miss routes that an earlier filter chooses. */
    static String idle(String name, String target, FilterOptions options) {
        return filter(options, target, false)
                .with("name", name)
                .with("disabled", "")
                .with(
                        "mode",
                        "processing_mode: {request_header_mode: SKIP, response_header_mode: SKIP}  # routes turn it on")
                .fill();
    }

    static String mode(FilterOptions options) {
        return options.bodyMode() == BodyMode.DUPLEX ? DUPLEX : BUFFERED;
    }

    private static YamlText filter(FilterOptions options, String target, boolean routesByModel) {
        long millis = options.messageTimeout(Duration.ZERO).toMillis();
        String timeout = BigDecimal.valueOf(millis, 3).stripTrailingZeros().toPlainString() + "s";
        String steering = switch (options.steering()) {
            case OVERRIDE_HOST -> routesByModel ? REROUTE : "";
            case ORIGINAL_DST -> REROUTE;
            case HOST_HEADER -> REROUTE + MAY_REWRITE_HOST;
        };
        return YamlText.of(FILTER)
                .with("target", target)
                .with(
                        "failureMode",
                        options.failsClosed()
                                ? "failure_mode_allow: false  # without Warmpath, requests get 500"
                                : "failure_mode_allow: true  # without Warmpath, the cluster balances by itself")
                .with("announcement", options.steering() == SteeringMethod.HOST_HEADER ? ANNOUNCEMENT : "")
                .with("forwarded", options.forwardedNamespaces())
                .with("steering", steering)
                .with(
                        "timers",
                        options.bodyMode() == BodyMode.DUPLEX
                                ? ""
                                : YamlText.of(TIMERS)
                                        .with("messageTimeout", timeout)
                                        .fill());
    }

    /** Switches the filter on for the route that it is put in. A null pool is the default one. */
    static String onRoute(@Nullable String pool) {
        return YamlText.of(ENABLE).with("overrides", "{}").fill() + naming(pool);
    }

    /** The same where models have routes. Unless the pool is fixed, it is only for requests whose model has no pool. */
    static String onRouteBeforeModels(@Nullable String pool, boolean fixed) {
        String enable = pool == null || fixed
                ? YamlText.of(ENABLE).with("overrides", "{}").fill()
                : onWeightedCluster(pool);
        return enable + ModelRoutes.ENABLE.indent(2) + naming(fixed ? pool : null);
    }

    private static String naming(@Nullable String pool) {
        return pool == null ? "" : "metadata: {filter_metadata: {warmpath: {pool: '" + pool + "'}}}\n";
    }

    /** Names the pool in a gRPC header, since Envoy does not send a weighted cluster's metadata. */
    static String onWeightedCluster(String pool) {
        return YamlText.of(ENABLE)
                .with("overrides", "{grpc_initial_metadata: [{key: x-warmpath-pool, value: '" + pool + "'}]}")
                .fill();
    }
}
