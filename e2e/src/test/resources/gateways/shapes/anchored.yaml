# Anchors, indented lists, a policy of its own and a default filter chain.
---
admin: {address: {socket_address: {address: 127.0.0.1, port_value: ADMIN_PORT}}}

static_resources:
    clusters:
        -   name: llm
            load_balancing_policy:
                policies:
                    -   typed_extension_config:
                            name: envoy.load_balancing_policies.maglev
                            typed_config:
                                "@type": type.googleapis.com/envoy.extensions.load_balancing_policies.maglev.v3.Maglev
            load_assignment:
                cluster_name: llm
                endpoints:
                    -   lb_endpoints:
                            - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_0}}}
                            - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_1}}}
                            - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WORKER_2}}}

        - name: web
          load_assignment:
            cluster_name: web
            endpoints:
            - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: WEB_PORT}}}

    listeners:
        -   address:
                socket_address: {address: 127.0.0.1, port_value: LISTEN_PORT}
            filter_chains:
                -   filter_chain_match: {source_ports: [1]}
                    filters: &filters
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
                                  route: &to_model {cluster: llm, timeout: 2s, hash_policy: [{header: {header_name: x-user}}]}
                                - match: {path: /health}
                                  route: *to_model
                                - {match: {prefix: /}, route: {cluster: web}}
                            http_filters:
                            - name: envoy.filters.http.router
                              typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}

            default_filter_chain:
                filters: *filters
