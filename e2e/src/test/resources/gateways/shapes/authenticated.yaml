# A website, and a model behind a key, with retries, a timeout, compression and WebSockets.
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
          upgrade_configs: [{upgrade_type: websocket}]
          use_remote_address: true
          route_config:
            virtual_hosts:
            - name: all
              domains: ['*']
              routes:
              # The model.
              - name: model
                match: {prefix: /v1/}
                route:
                  cluster: llm
                  timeout: 2s
                  retry_policy: {retry_on: 5xx, num_retries: 2}
                request_headers_to_add: [{header: {key: x-team, value: search}}]
                typed_per_filter_config:
                  envoy.filters.http.rbac:
                    '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                    rbac:
                      rules:
                        policies:
                          keys:
                            permissions: [{any: true}]
                            principals: [{header: {name: x-key, string_match: {exact: k}}}]

              # Everything else.
              - {match: {prefix: /}, route: {cluster: web}}
          http_filters:
          - name: envoy.filters.http.rbac
            typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC}
          - name: envoy.filters.http.compressor
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.compressor.v3.Compressor
              compressor_library: {name: gzip, typed_config: {'@type': type.googleapis.com/envoy.extensions.compression.gzip.compressor.v3.Gzip}}
          - name: envoy.filters.http.router
            typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
  clusters:
  - name: llm
    lb_policy: LEAST_REQUEST
    least_request_lb_config: {choice_count: 3}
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
