package io.warmpath.gateway;

import java.nio.file.Path;

/** Turns the decisions in Envoy's metadata into its own stats and access log. */
final class AccessLogs {
    private static final String NO_STATS = """
            # No envoy_warmpath_* stats: they need --envoy-version 1.37, or 1.38 under Istio. An older Envoy has the filter's
            # own counters, its clusters' stats, and the log of decisions that --access-log adds.
            """;

    /** The filter skips requests without a decision, since Envoy logs an error for each value that it cannot find. */
    private static final String STATS = """
            - name: envoy.access_loggers.stats
              filter:
                metadata_filter:
                  matcher: {filter: envoy.lb, path: [{key: warmpath}, {key: reason}], value: {present_match: true}}
                  match_if_key_not_found: false
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                ${prefix}
                counters:
                - stat:
                    name: requests
                    tags:
                    - {name: model, value_format: <model>}
                    - {name: mode, value_format: <mode>}
                    - {name: reason, value_format: <reason>}
                  value_fixed: 1
                - stat: {name: prompt_tokens, tags: [{name: model, value_format: <model>}]}
                  value_format: <prompt_tokens>
                - stat: {name: cached_tokens, tags: [{name: model, value_format: <model>}]}
                  value_format: <cached_tokens>
                histograms:
                - stat: {name: routing_us, tags: [{name: model, value_format: <model>}]}
                  unit: Microseconds
                  value_format: <routing_us>
                - stat: {name: queue_ms, tags: [{name: model, value_format: <model>}]}
                  unit: Milliseconds
                  value_format: <queue_ms>
            """;

    private static final String LINES = """
            - name: envoy.access_loggers.file
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog
                path: ${file}
                log_format:
                  json_format:
                    time: '%START_TIME%'
                    request_id: '%REQ(X-REQUEST-ID)%'
                    method: '%REQ(:METHOD)%'
                    path: '%PATH(NQ)%'
                    status: '%RESPONSE_CODE%'
                    details: '%RESPONSE_CODE_DETAILS%'
                    duration_ms: '%DURATION%'
                    upstream: '%UPSTREAM_HOST%'
                    warmpath: '%DYNAMIC_METADATA(envoy.lb:warmpath)%'
            """;

    private static final String RESETS = """
            # Tells Warmpath of responses that a worker broke off, which look to a processor like a client that left.
            - name: envoy.access_loggers.http_grpc
              filter:
                and_filter:
                  filters:
                  - response_flag_filter: {flags: [UC, UR, UPE]}
                  - status_code_filter: {comparison: {op: EQ, value: {default_value: 200, runtime_key: warmpath.reset_status}}}
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                common_config:
                  log_name: resets
                  buffer_size_bytes: 0
                  grpc_service: {envoy_grpc: {cluster_name: warmpath}}
            """;

    private AccessLogs() {}

    /** Part of a connection manager. */
    static String yaml(FilterOptions options) {
        return yaml(options, options.envoyVersion().hasCustomStats(), RESETS);
    }

    /** For a gateway whose cluster for Warmpath is not ours. */
    static String yaml(FilterOptions options, boolean hasStats) {
        return yaml(options, hasStats, "");
    }

    private static String yaml(FilterOptions options, boolean hasStats, String resets) {
        Path file = options.accessLog();
        String loggers = resets
                + (hasStats ? stats(options.envoyVersion()) : "")
                + (file == null
                        ? ""
                        : YamlText.of(LINES).with("file", YamlText.quoted(file)).fill());
        return (hasStats ? "" : NO_STATS) + (loggers.isEmpty() ? "" : "access_log:\n" + loggers);
    }

    private static String stats(EnvoyVersion version) {
        String prefix = version.hasStatsScopes() ? "stats_scope: {prefix: warmpath}" : "stat_prefix: warmpath";
        return YamlText.of(STATS)
                .with("prefix", prefix)
                .fill()
                .replaceAll("<(\\w+)>", "'%DYNAMIC_METADATA(envoy.lb:warmpath:$1)%'");
    }
}
