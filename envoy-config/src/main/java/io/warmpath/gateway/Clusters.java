package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.util.Map;

/** The two upstream clusters: the workers, and Warmpath. */
final class Clusters {
    /** Every request that is queued or generating holds a connection and a stream; Envoy's default allows 1,024. */
    static final int MAX_STREAMS = 100_000;

    private static final String WORKERS = """
            - name: workers
              connect_timeout: 2s
              ${endpoints}
              load_balancing_policy:
                policies:
                ${policy}
              ${circuitBreakers}
              typed_extension_protocol_options:
                envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
                  '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
                  explicit_http_config: {http_protocol_options: {}}
                  # Engines close an idle connection after 5 s, and a request sent at that moment would be lost.
                  common_http_protocol_options: {idle_timeout: 4s}
              health_checks:
              - http_health_check: {path: /health}
                interval: 2s
                no_traffic_interval: 2s  # by default a minute, until the first request
                timeout: 5s
                unhealthy_threshold: 2
                healthy_threshold: 1
              common_lb_config: {healthy_panic_threshold: {value: 1}}  # try unhealthy workers only when none is left
            """;

    private static final String ROUND_ROBIN = """
            - typed_extension_config:
                name: envoy.load_balancing_policies.round_robin
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin
            """;

    private static final String OVERRIDE_HOST = """
            # Warmpath names workers in metadata, which no client can set. Addresses not listed above are ignored.
            - typed_extension_config:
                name: envoy.load_balancing_policies.override_host
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.load_balancing_policies.override_host.v3.OverrideHost
                  override_host_sources:
                  - metadata: {key: envoy.lb, path: [{key: x-gateway-destination-endpoint}]}
                  ${servedEndpoint}
                  fallback_policy:
                    policies:
                    ${fallback}
            """;

    private static final String PROCESSOR = """
            - name: warmpath
              connect_timeout: 1s
              ${endpoints}
              ${circuitBreakers}
              typed_extension_protocol_options:
                envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
                  '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
                  explicit_http_config:
                    http2_protocol_options:
                      # Ends the streams of a Warmpath that hangs; duplex streams have no other timer.
                      connection_keepalive: {interval: 10s, timeout: 10s}
              # A Warmpath that is starting, draining, hung or dead gets no new streams. Open ones are left to finish.
              health_checks:
              - grpc_health_check: {service_name: readiness}
                interval: 0.5s
                no_traffic_interval: 0.5s
                timeout: 2s
                unhealthy_threshold: 2
                healthy_threshold: 1
              common_lb_config:
                healthy_panic_threshold: {value: 0}
                update_merge_window: 0s  # by default a change of health can take another second to have effect
            """;

    private static final String CIRCUIT_BREAKERS = YamlText.fill("""
            circuit_breakers:
              thresholds:
              - {max_connections: ${max}, max_pending_requests: ${max}, max_requests: ${max}, max_retries: ${max}}
            """, Map.of("max", MAX_STREAMS));

    private static final String ENDPOINTS = """
            load_assignment:
              cluster_name: ${cluster}
              endpoints:
              - lb_endpoints:
                ${members}
            """;

    private Clusters() {}

    static String workers(GatewayDescription gateway) {
        String members = gateway.workers().stream()
                .map(address -> "- endpoint: {address: " + YamlText.address(address) + "}")
                .collect(joining("\n"));
        return YamlText.fill(
                WORKERS,
                Map.of(
                        "endpoints",
                        endpoints("workers", members),
                        "policy",
                        gateway.processor() == null ? ROUND_ROBIN : overrideHost(gateway.envoyVersion()),
                        "circuitBreakers",
                        CIRCUIT_BREAKERS));
    }

    static String processor(GatewayDescription.Processor processor) {
        String member = "- endpoint: {address: " + YamlText.address(processor.address())
                + ", health_check_config: {port_value: " + processor.healthPort() + "}}";
        return YamlText.fill(
                PROCESSOR, Map.of("endpoints", endpoints("warmpath", member), "circuitBreakers", CIRCUIT_BREAKERS));
    }

    private static String overrideHost(EnvoyVersion version) {
        return YamlText.fill(
                OVERRIDE_HOST, Map.of("servedEndpoint", ServedEndpoint.inPolicy(version), "fallback", ROUND_ROBIN));
    }

    private static String endpoints(String cluster, String members) {
        return YamlText.fill(ENDPOINTS, Map.of("cluster", cluster, "members", members));
    }
}
