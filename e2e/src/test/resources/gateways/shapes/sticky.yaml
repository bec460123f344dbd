# Consistent hashing, over members that are found by DNS.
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
          route_config:
            virtual_hosts:
            - name: all
              domains: ['*']
              routes:
              - match: {prefix: /v1/}
                route:
                  cluster: llm
                  hash_policy: [{header: {header_name: x-user}}]
              - {match: {prefix: /}, route: {cluster: web}}
          http_filters:
          - name: envoy.filters.http.router
            typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
  clusters:
  - name: llm
    type: STRICT_DNS
    dns_lookup_family: V4_ONLY
    lb_policy: RING_HASH
    ring_hash_lb_config: {minimum_ring_size: 2048}
    load_assignment:
      cluster_name: llm
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_0}}}
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_1}}}
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_2}}}
  - name: web
    load_assignment:
      cluster_name: web
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WEB_PORT}}}
