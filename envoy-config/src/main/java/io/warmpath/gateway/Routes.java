package io.warmpath.gateway;

import java.util.Map;

/**
 * Which paths reach the workers, and which of those ask Warmpath first.
 *
 * <p>vLLM and SGLang put nearly all of their administration at the root and nearly all of their inference under
 * {@code /v1/}, and both add routes often. So the root is closed but for a list, and {@code /v1/} is open but for a
 * list: a new inference API works at once, and a new administrative route stays private.
 *
 * <p>Engines decode escapes before they match a path, and a proxy in front of one may decode again or drop what follows
 * a {@code ;}. No open pattern admits either character, so the closed ones need only be written plainly. Envoy limits
 * the size of each pattern.
 */
final class Routes {
    private static final String VIRTUAL_HOST = """
            - name: workers
              domains: ['*']
              # Only what no worker can have started is retried, on the next worker that Warmpath named.
              retry_policy:
                retry_on: connect-failure,reset-before-request
                num_retries: 2
                host_selection_retry_max_attempts: 5
                retry_host_predicate:
                - name: envoy.retry_host_predicates.previous_hosts
                  typed_config:
                    '@type': type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
              routes:
              - name: administration-under-v1
                match: {safe_regex: {regex: '(?i)/v1/((un)?load|reset|flush|update|sleep|metrics|server_info|admin).*'}}
                ${notFound}
              - name: models
                match:
                  safe_regex: {regex: '/v1/models(/[^%;]*)?'}
                  headers: [{name: ':method', string_match: {safe_regex: {regex: 'GET|HEAD|OPTIONS'}}}]
                ${toWorkers}
              - name: health
                match: {path: /health}
                ${toWorkers}
              - name: inference
                match: {safe_regex: {regex: '/v1/[^%;]*'}}
                ${throughWarmpath}
              - name: generation-outside-v1
                match: {safe_regex: {regex: '/(generate|inference/v1/generate|cohere/v2/chat|invocations|(de)?tokenize)'}}
                ${throughWarmpath}
              - name: pooling-outside-v1
                match: {safe_regex: {regex: '/(pooling|encode|classify|score|generative_scoring|(v2/)?rerank|v2/embed)'}}
                ${throughWarmpath}
              - name: everything-else
                match: {prefix: /}
                ${notFound}
            """;

    private static final String TO_WORKERS = "route: {cluster: workers, timeout: 0s}\n";

    private static final String NOT_FOUND = """
            direct_response:
              status: 404
              body: {inline_string: '{"error":{"message":"The gateway does not serve this path.","type":"invalid_request_error","param":null,"code":"not_found"}}'}
            response_headers_to_add:
            - {header: {key: content-type, value: application/json}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
            """;

    private Routes() {}

    static String virtualHost(GatewayDescription gateway) {
        String throughWarmpath = gateway.processor() == null
                ? TO_WORKERS
                : TO_WORKERS + ProcessorFilter.ENABLE_ON_ROUTE + ServedEndpoint.onRoute(gateway.envoyVersion());
        return YamlText.fill(
                VIRTUAL_HOST,
                Map.of("notFound", NOT_FOUND, "toWorkers", TO_WORKERS, "throughWarmpath", throughWarmpath));
    }
}
