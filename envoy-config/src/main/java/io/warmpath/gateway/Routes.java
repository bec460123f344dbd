package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.util.List;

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
            - name: ${name}
              domains: ${domains}
              ${retries}
              routes:
              ${steered}
              ${open}
              - name: everything-else
                match: {prefix: /}
                ${notFound}
            """;

    private static final String RETRIES = """
            # Only what no worker can have started is retried, on the next worker that Warmpath named.
            retry_policy:
              retry_on: connect-failure,reset-before-request
              num_retries: 2
              host_selection_retry_max_attempts: 5
              retry_host_predicate:
              - name: envoy.retry_host_predicates.previous_hosts
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
            """;

    private static final String STEERED = """
            # Matches only once Warmpath has named a worker. Without Warmpath, a request keeps the route that it had.
            - name: steered
              match:
                prefix: /
                dynamic_metadata: [{filter: envoy.lb, path: [{key: warmpath}, {key: worker}], value: {present_match: true}}]
              route: {cluster: named-worker, timeout: 0s}
            """;

    private static final String OPEN = """
            - name: administration-under-v1
              match: {safe_regex: {regex: '(?i)/v1/((un)?load|reset|flush|update|sleep|metrics|server_info|admin).*'}}
              ${notFound}
            - name: one-model
              match:
                safe_regex: {regex: '/v1/models/[^%;]*'}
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
            """;

    private static final String TO_PASTE = """
            - name: ${name}
              match:
                safe_regex: {regex: '/v1/(chat/completions|completions|embeddings|messages|models|responses(/[\\w/-]*)?)'}
                ${host}
              ${throughWarmpath}
            """;

    private static final String WEIGHTED = """
            - name: ${cluster}
              weight: ${weight}
              ${pool}
            """;

    private static final String NOT_FOUND = """
            direct_response:
              status: 404
              body: {inline_string: '{"error":{"message":"The gateway does not serve this path.","type":"invalid_request_error","param":null,"code":"not_found"}}'}
            response_headers_to_add:
            - {header: {key: content-type, value: application/json}, append_action: OVERWRITE_IF_EXISTS_OR_ADD}
            """;

    private Routes() {}

    /** A virtual host for each pool that has a host name of its own, and one more for all other names. */
    static String virtualHosts(GatewayDescription gateway) {
        StringBuilder hosts = new StringBuilder();
        for (Backend backend : gateway.backends()) {
            if (backend.host() != null) {
                String domains = "['" + backend.host() + "', '" + backend.host() + ":*']";
                hosts.append(virtualHost(backend.cluster(), domains, List.of(backend), gateway));
            }
        }
        return hosts + virtualHost("workers", "['*']", weighted(gateway), gateway);
    }

    static String toPaste(GatewayDescription gateway) {
        StringBuilder routes = new StringBuilder(steered(gateway));
        for (Backend backend : gateway.backends()) {
            String host = backend.host();
            if (host != null) {
                String match = "headers: [{name: ':authority', string_match: {safe_regex: {regex: '(?i)"
                        + host.replace(".", "\\.") + "(:\\d+)?'}}}]";
                routes.append(routeToPaste("llm-" + backend.pool(), match, List.of(backend), gateway));
            }
        }
        return routes + (weighted(gateway).isEmpty() ? "" : routeToPaste("llm", "", weighted(gateway), gateway));
    }

    private static String routeToPaste(String name, String host, List<Backend> backends, GatewayDescription gateway) {
        return YamlText.of(TO_PASTE)
                .with("name", name)
                .with("host", host)
                .with("throughWarmpath", throughWarmpath(backends, RETRIES, gateway))
                .fill();
    }

    private static List<Backend> weighted(GatewayDescription gateway) {
        return gateway.backends().stream()
                .filter(backend -> backend.weight() > 0)
                .toList();
    }

    private static String virtualHost(String name, String domains, List<Backend> backends, GatewayDescription gateway) {
        String open = backends.isEmpty()
                ? ""
                : YamlText.of(OPEN)
                        .with("notFound", NOT_FOUND)
                        .with("toWorkers", action(backends, "", false))
                        .with("throughWarmpath", throughWarmpath(backends, "", gateway))
                        .fill();
        return YamlText.of(VIRTUAL_HOST)
                .with("name", name)
                .with("domains", domains)
                .with("retries", RETRIES)
                .with("steered", steered(gateway))
                .with("open", open)
                .with("notFound", NOT_FOUND)
                .fill();
    }

    private static String steered(GatewayDescription gateway) {
        return gateway.processor() == null || gateway.options().steering() == SteeringMethod.OVERRIDE_HOST
                ? ""
                : STEERED;
    }

    private static String throughWarmpath(List<Backend> backends, String retries, GatewayDescription gateway) {
        if (gateway.processor() == null) {
            return action(backends, retries, false);
        }
        String pool = backends.get(0).pool();
        boolean namesPool = backends.size() == 1 && !pool.equals(Backend.DEFAULT_POOL);
        return action(backends, retries, true)
                + ProcessorFilter.onRoute(
                        namesPool ? pool : null, gateway.options().envoyVersion());
    }

    private static String action(List<Backend> backends, String retries, boolean namesPools) {
        String weighted = backends.stream()
                .map(backend -> YamlText.of(WEIGHTED)
                        .with("cluster", backend.cluster())
                        .with("weight", backend.weight())
                        .with("pool", namesPools ? ProcessorFilter.onWeightedCluster(backend.pool()) : "")
                        .fill())
                .collect(joining());
        String clusters = backends.size() == 1
                ? "cluster: " + backends.get(0).cluster()
                : "weighted_clusters:\n  clusters:\n" + weighted.indent(2);
        return "route:\n" + ("timeout: 0s\n" + retries + clusters).indent(2);
    }
}
