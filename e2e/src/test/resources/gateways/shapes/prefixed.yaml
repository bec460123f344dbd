# Several routes and hosts lead to the workers, some with rewrites.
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
            - name: site
              domains: [site.test]
              routes:
              - {match: {prefix: /}, route: {cluster: web}}
            - name: all
              domains: ['*']
              routes:
              - match: {prefix: /team/}
                route: {cluster: llm, prefix_rewrite: /}
              - match: {path: /ask}
                route: {cluster: llm, prefix_rewrite: /v1/chat/completions}
              - match: {safe_regex: {regex: '/v1/(chat/completions|models|realtime)'}}
                route:
                  cluster: llm
                  upgrade_configs: [{upgrade_type: websocket}]
              - match: {prefix: /old}
                redirect: {path_redirect: /new}
              - match: {prefix: /}
                direct_response: {status: 404}
          http_filters:
          - name: envoy.filters.http.router
            typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
  clusters:
  - name: web
    load_assignment:
      cluster_name: web
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WEB_PORT}}}
  - name: llm
    load_assignment:
      cluster_name: llm
      endpoints:
      - lb_endpoints:
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_0}}}
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_1}}}
        - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_2}}}
