package io.warmpath.gateway;

import java.nio.file.Path;

/** Turns the decisions in Envoy's metadata into its own stats and access log. */
public final class AccessLogs {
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
                - stat:
                    name: responses
                    tags:
                    - {name: model, value_format: <model>}
                    - {name: class, value_format: <policy_class>}
                    - {name: status, value_format: '%RESPONSE_CODE%'}
                  value_fixed: 1
                histograms:
                - stat: {name: response_ms, tags: ${tags}}
                  unit: Milliseconds
                  value_format: '%DURATION%'
                - stat: {name: routing_us, tags: [{name: model, value_format: <model>}]}
                  unit: Microseconds
                  value_format: <routing_us>
                - stat: {name: queue_ms, tags: [{name: model, value_format: <model>}]}
                  unit: Milliseconds
                  value_format: <queue_ms>
            """;

    /** One logger for each figure that a watched response may show or lack. */
    private static final String SAMPLE = """
            - name: envoy.access_loggers.stats
              filter:
                metadata_filter:
                  matcher: {filter: envoy.lb, path: [{key: warmpath_sample}, {key: ${key}}], value: {present_match: true}}
                  match_if_key_not_found: false
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                ${prefix}
            """;

    private static final String SAMPLED_TIME = """
            histograms:
            - stat: {name: sampled_${key}, tags: ${tags}}
              unit: ${unit}
              value_format: '%DYNAMIC_METADATA(envoy.lb:warmpath_sample:${key})%'
            """;

    private static final String SAMPLED_TOKENS = """
            counters:
            - stat: {name: sampled_prompt_tokens, tags: ${tags}}
              value_format: '%DYNAMIC_METADATA(envoy.lb:warmpath_sample:prompt_tokens)%'
            - stat: {name: sampled_cached_tokens, tags: ${tags}}
              value_format: '%DYNAMIC_METADATA(envoy.lb:warmpath_sample:cached_tokens)%'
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
            - name: envoy.access_loggers.http_grpc
              # Tells Warmpath of responses that a worker broke off, which look to a processor like a client that left.
              filter:
                and_filter:
                  filters:
                  - metadata_filter:
                      matcher: {filter: envoy.lb, path: [{key: warmpath}, {key: reason}], value: {present_match: true}}
                      match_if_key_not_found: false
                  - response_flag_filter: {flags: [UC, UR, UPE]}
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                common_config:
                  log_name: resets
                  buffer_size_bytes: 0
                  grpc_service: {envoy_grpc: {cluster_name: warmpath}}
            """;

    private AccessLogs() {}

    /** The items of a connection manager's {@code access_log}. */
    public static String items(FilterOptions options) {
        return RESETS + items(options, options.envoyVersion().hasCustomStats());
    }

    /** For a gateway whose cluster for Warmpath is not ours. */
    public static String items(FilterOptions options, boolean hasStats) {
        Path file = options.accessLog();
        return (hasStats ? stats(options.envoyVersion()) : "")
                + (file == null
                        ? ""
                        : YamlText.of(LINES).with("file", YamlText.quoted(file)).fill());
    }

    private static String stats(EnvoyVersion version) {
        String prefix = version.hasStatsScopes() ? "stats_scope: {prefix: warmpath}" : "stat_prefix: warmpath";
        String all = STATS
                + sampled("first_token_ms", SAMPLED_TIME.replace("${unit}", "Milliseconds"))
                + sampled("per_token_us", SAMPLED_TIME.replace("${unit}", "Microseconds"))
                + sampled("cached_tokens", SAMPLED_TOKENS);
        return YamlText.of(all)
                .with("prefix", prefix)
                .with("tags", "[{name: model, value_format: <model>}, {name: class, value_format: <policy_class>}]")
                .fill()
                .replaceAll("<(\\w+)>", "'%DYNAMIC_METADATA(envoy.lb:warmpath:$1)%'");
    }

    private static String sampled(String key, String stats) {
        return (SAMPLE + stats.indent(4)).replace("${key}", key);
    }
}
