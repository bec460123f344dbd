# An Istio gateway with one HTTPRoute, under the names that Istio gives.
admin: {address: {socket_address: {address: 127.0.0.1, port_value: ADMIN_PORT}}}
static_resources:
  listeners:
  - address: {socket_address: {address: 127.0.0.1, port_value: LISTEN_PORT}}
    filter_chains:
    - filters:
      - name: envoy.filters.network.http_connection_manager
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: gateway
          use_remote_address: true
          route_config:
            virtual_hosts:
            - name: all
              domains: ['*']
              routes:
              - name: default.llm.0
                match: {prefix: /v1/}
                route: {cluster: 'outbound|8000||vllm.default.svc.cluster.local', timeout: 0s}
          http_filters:
          - name: envoy.filters.http.router
            typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
  clusters:
  - name: 'outbound|8000||vllm.default.svc.cluster.local'
    load_assignment: {cluster_name: workers, endpoints: [{lb_endpoints: []}]}
  - name: 'outbound|WARMPATH_PORT||warmpath.default.svc.cluster.local'
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: {http2_protocol_options: {}}
    # Stands in for the pod's readiness, by which Istio removes an endpoint.
    alt_stat_name: warmpath
    health_checks:
    - grpc_health_check: {service_name: readiness, authority: warmpath}
      interval: 0.2s
      no_traffic_interval: 0.2s
      timeout: 10s
      unhealthy_threshold: 1
      healthy_threshold: 1
    common_lb_config: {healthy_panic_threshold: {value: 0}, update_merge_window: 0s}
    load_assignment:
      cluster_name: warmpath
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WARMPATH_PORT}}}}]}]
