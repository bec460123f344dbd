# What Istio 1.31 adds for an InferencePool whose picker fails open.
http_filters:
- name: envoy.filters.http.ext_proc
  typed_config:
    '@type': type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
    grpc_service: {envoy_grpc: {cluster_name: dummy}, timeout: 10s}
    failure_mode_allow: true
    processing_mode: {request_header_mode: SKIP, response_header_mode: SKIP}
    message_timeout: 1000s
    metadata_options:
      receiving_namespaces: {untyped: [envoy.lb]}
      forwarding_namespaces: {untyped: [envoy.lb]}
route:
  typed_per_filter_config:
    envoy.filters.http.ext_proc:
      '@type': type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
      overrides:
        failure_mode_allow: true
        grpc_service: {envoy_grpc: {cluster_name: 'outbound|WARMPATH_PORT||warmpath.default.svc.cluster.local'}}
        processing_mode:
          request_header_mode: SEND
          request_body_mode: FULL_DUPLEX_STREAMED
          request_trailer_mode: SEND
          response_header_mode: SEND
          response_body_mode: FULL_DUPLEX_STREAMED
          response_trailer_mode: SEND
cluster:
  lb_policy: CLUSTER_PROVIDED
  load_balancing_policy:
    policies:
    - typed_extension_config:
        name: envoy.load_balancing_policies.override_host
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.load_balancing_policies.override_host.v3.OverrideHost
          override_host_sources: [{metadata: {key: envoy.lb, path: [{key: x-gateway-destination-endpoint}]}}]
          selected_host_key: {key: envoy.lb, path: [{key: x-gateway-destination-endpoint-served}]}
          fallback_policy:
            policies:
            - typed_extension_config:
                name: envoy.load_balancing_policies.round_robin
                typed_config: {'@type': type.googleapis.com/envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
