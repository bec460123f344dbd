package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;

/** The upstream clusters: the workers, and Warmpath. */
public final class Clusters {
    /** Every request that is queued or generating holds a connection and a stream; Envoy's default allows 1,024. */
    public static final int MAX_STREAMS = 100_000;

    private static final String TO_ENGINES = """
            connect_timeout: 2s
            ${circuitBreakers}
            ${tls}
            typed_extension_protocol_options:
              envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
                '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
                explicit_http_config: {http_protocol_options: {}}
                # Engines close an idle connection after 5 s, and a request sent at that moment would be lost.
                common_http_protocol_options: {idle_timeout: 4s}
            """;

    private static final String WORKERS = """
            - name: ${name}
              ${endpoints}
              ${policy}
              ${toEngines}
              ${stats}
              health_checks:
              - http_health_check: {path: /health}
                interval: 2s
                no_traffic_interval: 2s  # by default a minute, until the first request
                timeout: 5s
                unhealthy_threshold: 2
                healthy_threshold: 1
              ignore_health_on_host_removal: true
              common_lb_config: {healthy_panic_threshold: {value: 1}}  # try unhealthy workers only when none is left
            """;

    private static final String NAMED_WORKER = """
            # Connects to any address that it is given. Only the route for requests that Warmpath has steered leads here.
            - name: named-worker
              type: ORIGINAL_DST
              lb_policy: CLUSTER_PROVIDED
              original_dst_lb_config: ${source}
              ${toEngines}
            """;

    private static final String PROCESSOR = """
            - name: warmpath
              connect_timeout: 1s
              ${endpoints}
              ${circuitBreakers}
              ${tls}
              typed_extension_protocol_options:
                envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
                  '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
                  explicit_http_config:
                    http2_protocol_options:
                      # Ends the streams of a Warmpath that hangs; duplex streams have no other timer.
                      connection_keepalive: {interval: 10s, timeout: 10s}
                      # A connection has 1,024 streams, and by default is dropped if 1,000 clients hang up at once.
                      max_outbound_control_frames: 10000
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

    private static final String CIRCUIT_BREAKERS =
            YamlText.of("""
            circuit_breakers:
              thresholds:
              - {max_connections: ${max}, max_pending_requests: ${max}, max_requests: ${max}, max_retries: ${max}}
            """).with("max", MAX_STREAMS).fill();

    private static final String BY_DNS = """
            cluster_type:  # STRICT_DNS, in the form that is not deprecated
              name: envoy.cluster.dns
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.clusters.dns.v3.DnsCluster
                dns_lookup_family: V4_PREFERRED
                dns_refresh_rate: 1s  # sooner than Warmpath looks
            """;

    private static final String IN_FILE = """
            type: EDS
            eds_cluster_config:
              service_name: ${name}
              eds_config: {path_config_source: {path: ${file}}}  # which Warmpath writes, so start that first
            """;

    private Clusters() {}

    static String all(GatewayDescription gateway) {
        GatewayDescription.Processor processor = gateway.processor();
        return gateway.backends().stream()
                        .map(backend -> workers(backend, gateway))
                        .collect(joining())
                + (processor == null ? "" : namedWorker(gateway) + processor(processor));
    }

    private static String workers(Backend backend, GatewayDescription gateway) {
        EnvoyVersion version = gateway.options().envoyVersion();
        boolean steered = gateway.processor() != null;
        boolean perEndpoint = steered && !version.hasCustomStats();
        StringBuilder clusters = new StringBuilder(workers(backend.cluster(), backend.endpoints(), gateway)
                .with("policy", steered ? Balancers.overrideHost(version, Balancers.ROUND_ROBIN) : "")
                .with("stats", perEndpoint ? "track_cluster_stats: {per_endpoint_stats: true}" : "")
                .fill());
        if (steered) {
            backend.subsets()
                    .forEach((name, workers) -> clusters.append(workers(name, new Endpoints.Listed(workers), gateway)
                            .with("policy", "")
                            .with("stats", "")
                            .fill()));
        }
        return clusters.toString();
    }

    private static YamlText workers(String name, Endpoints endpoints, GatewayDescription gateway) {
        return YamlText.of(WORKERS)
                .with("name", name)
                .with("endpoints", endpoints(name, endpoints, 0))
                .with("toEngines", toEngines(gateway));
    }

    private static String namedWorker(GatewayDescription gateway) {
        SteeringMethod steering = gateway.options().steering();
        if (steering == SteeringMethod.OVERRIDE_HOST) {
            return "";
        }
        String source = steering == SteeringMethod.HOST_HEADER
                ? "{use_http_header: true, http_header_name: ':authority'}"
                : "{metadata_key: {key: envoy.lb, path: [{key: warmpath}, {key: worker}]}}";
        return YamlText.of(NAMED_WORKER)
                .with("source", source)
                .with("toEngines", toEngines(gateway))
                .fill();
    }

    private static String toEngines(GatewayDescription gateway) {
        return YamlText.of(TO_ENGINES)
                .with("circuitBreakers", CIRCUIT_BREAKERS)
                .with("tls", ClientTls.socket(gateway.workerTls(), "http/1.1"))
                .fill();
    }

    /** Warmpath's own, as an item of {@code clusters}. */
    public static String processor(GatewayDescription.Processor processor) {
        return YamlText.of(PROCESSOR)
                .with("endpoints", endpoints("warmpath", processor.replicas(), processor.healthPort()))
                .with("circuitBreakers", CIRCUIT_BREAKERS)
                .with("tls", ClientTls.socket(processor.tls(), "h2"))
                .fill();
    }

    private static String endpoints(String cluster, Endpoints endpoints, int healthPort) {
        if (endpoints instanceof Endpoints.InFile eds) {
            return YamlText.of(IN_FILE)
                    .with("name", YamlText.quoted(eds.name()))
                    .with("file", YamlText.quoted(eds.file()))
                    .fill();
        }
        if (endpoints instanceof Endpoints.ByDns name) {
            return BY_DNS
                    + listed(
                            cluster, List.of(InetSocketAddress.createUnresolved(name.host(), name.port())), healthPort);
        }
        List<InetSocketAddress> addresses = ((Endpoints.Listed) endpoints).addresses();
        return (addresses.stream().anyMatch(InetSocketAddress::isUnresolved) ? BY_DNS : "")
                + listed(cluster, addresses, healthPort);
    }

    private static String listed(String cluster, List<InetSocketAddress> addresses, int healthPort) {
        String health = healthPort == 0 ? "" : ", health_check_config: {port_value: " + healthPort + "}";
        Stream<String> members = addresses.stream()
                .distinct()
                .map(address -> "endpoint: {address: " + YamlText.address(address) + health + "}");
        return "load_assignment:\n" + EndpointFile.assignment(cluster, members).indent(2);
    }
}
