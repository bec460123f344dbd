# A rate limit, CORS, an access log, and small buffers.
admin: {address: {socket_address: {address: 127.0.0.1, port_value: ADMIN_PORT}}}
static_resources:
  listeners:
  - address: {socket_address: {address: 127.0.0.1, port_value: LISTEN_PORT}}
    per_connection_buffer_limit_bytes: 32768
    filter_chains:
    - filters:
      - name: envoy.filters.network.http_connection_manager
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: gateway
          http2_protocol_options: {initial_stream_window_size: 65536}
          access_log:
          - name: envoy.access_loggers.file
            typed_config: {'@type': type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog, path: /dev/null}
          route_config:
            virtual_hosts:
            - name: all
              domains: ['*']
              rate_limits: [{actions: [{request_headers: {header_name: x-limited, descriptor_key: limited}}]}]
              typed_per_filter_config:
                envoy.filters.http.cors:
                  '@type': type.googleapis.com/envoy.extensions.filters.http.cors.v3.CorsPolicy
                  allow_origin_string_match: [{exact: 'https://app.test'}]
                  allow_methods: POST
              routes:
              - {match: {prefix: /v1}, route: {cluster: llm}}
              - {match: {prefix: /}, route: {cluster: web}}
          http_filters:
          - name: envoy.filters.http.cors
            typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.cors.v3.Cors}
          - name: envoy.filters.http.local_ratelimit
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
              stat_prefix: limit
              filter_enabled: {default_value: {numerator: 100}, runtime_key: enabled}
              filter_enforced: {default_value: {numerator: 100}, runtime_key: enforced}
              token_bucket: {max_tokens: 10000, fill_interval: 3600s}
              descriptors: [{entries: [{key: limited, value: '1'}], token_bucket: {max_tokens: 2, fill_interval: 3600s}}]
          - name: envoy.filters.http.router
            typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
  clusters:
  - name: llm
    lb_policy: RANDOM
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
