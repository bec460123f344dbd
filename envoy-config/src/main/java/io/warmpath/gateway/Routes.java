package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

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
            # A retry goes to the next worker that Warmpath named, and never follows a byte to the client.
            retry_policy:
              ${conditions}
              num_retries: 2
              host_selection_retry_max_attempts: 5
              retry_host_predicate:
              - name: envoy.retry_host_predicates.previous_hosts
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
            """;

    private static final String ON_NO_START =
            "retry_on: connect-failure,reset-before-request  # what no worker can have started";

    private static final String ALSO_ON_ERRORS = """
            retry_on: connect-failure,reset-before-request,retriable-status-codes
            retriable_status_codes: [502, 503]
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
            - name: health
              match: {path: /health}
              ${toWorkers}
            - name: inference
              match: {safe_regex: {regex: '/v1/[^%;]*'}}
              ${throughWarmpath}
            - name: generation-outside-v1
              match: {safe_regex: {regex: '/(generate|inference/v1/generate|cohere/v2/chat|v2/(rerank|embed))'}}
              ${throughWarmpath}
            ${unguarded}
            """;

    private static final String UNGUARDED = """
            - name: unguarded-by-the-api-key
              match: {safe_regex: {regex: '/(invocations|(de)?tokenize|generative_scoring)'}}
              ${throughWarmpath}
            - name: pooling-unguarded-by-the-api-key
              match: {safe_regex: {regex: '/(pooling|encode|classify|score|rerank)'}}
              ${throughWarmpath}
            """;

    private static final String TO_PASTE = """
            - name: ${name}
              match:
                safe_regex: {regex: '/v1/(chat/completions|completions|embeddings|messages|models|realtime|responses(/[\\w/-]*)?)'}
                ${host}
              request_body_buffer_limit: ${maxBody}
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
            - {header: {key: access-control-allow-origin, value: '*'}, append_action: ADD_IF_ABSENT}
            """;

    private Routes() {}

    /** A virtual host for each pool that has a host name of its own, and one more for all other names. */
    static String virtualHosts(GatewayDescription gateway) {
        StringBuilder hosts = new StringBuilder();
        for (Backend backend : gateway.backends()) {
            if (backend.host() != null) {
                String domains = "['" + backend.host() + "', '" + backend.host() + ":*']";
                hosts.append(virtualHost(backend.cluster(), domains, new Host(gateway, List.of(backend), true)));
            }
        }
        return hosts + virtualHost("workers", "['*']", Host.forOtherNames(gateway));
    }

    static String toPaste(GatewayDescription gateway) {
        StringBuilder routes = new StringBuilder(steered(gateway, onPastedRoute(gateway)));
        for (Backend backend : gateway.backends()) {
            String host = backend.host();
            if (host != null) {
                String match = "headers: [{name: ':authority', string_match: {safe_regex: {regex: '(?i)"
                        + host.replace(".", "\\.") + "(:\\d+)?'}}}]";
                routes.append(routeToPaste("llm-" + backend.pool(), match, new Host(gateway, List.of(backend), true)));
            }
        }
        Host others = Host.forOtherNames(gateway);
        return routes + (others.backends().isEmpty() ? "" : routeToPaste("llm", "", others));
    }

    private static String retries(GatewayDescription gateway) {
        return YamlText.of(RETRIES)
                .with("conditions", gateway.options().retriesErrors() ? ALSO_ON_ERRORS : ON_NO_START)
                .fill();
    }

    private static String onPastedRoute(GatewayDescription gateway) {
        return "idle_timeout: 3600s  # an answer that is not streamed is silent until it is complete\n"
                + retries(gateway);
    }

    private static String routeToPaste(String name, String match, Host host) {
        return host.modelRoutes(match, onPastedRoute(host.gateway()))
                + YamlText.of(TO_PASTE)
                        .with("name", name)
                        .with("host", match)
                        .with("maxBody", host.gateway().options().maxBodyBytes())
                        .with("throughWarmpath", host.throughWarmpath(onPastedRoute(host.gateway())))
                        .fill();
    }

    private static String virtualHost(String name, String domains, Host host) {
        String open = host.backends().isEmpty()
                ? ""
                : host.modelRoutes("", "")
                        + YamlText.of(OPEN)
                                .with("notFound", NOT_FOUND)
                                .with("toWorkers", host.action("", false))
                                .with(
                                        "unguarded",
                                        host.gateway().options().closesUnguardedPaths()
                                                ? ""
                                                : YamlText.of(UNGUARDED)
                                                        .with("throughWarmpath", host.throughWarmpath(""))
                                                        .fill())
                                .with("throughWarmpath", host.throughWarmpath(""))
                                .fill();
        return YamlText.of(VIRTUAL_HOST)
                .with("name", name)
                .with("domains", domains)
                .with("retries", retries(host.gateway()))
                .with("steered", steered(host.gateway(), ""))
                .with("open", open)
                .with("notFound", NOT_FOUND)
                .fill();
    }

    private static String steered(GatewayDescription gateway, String retries) {
        if (gateway.processor() != null && gateway.options().steering() != SteeringMethod.OVERRIDE_HOST) {
            return STEERED;
        }
        return ModelRoutes.areNeeded(gateway) ? ModelRoutes.steered(gateway, retries) : "";
    }

    static String action(Map<String, Integer> weightByCluster, String retries) {
        return action(weightByCluster, retries, cluster -> "");
    }

    private static String action(
            Map<String, Integer> weightByCluster, String retries, UnaryOperator<String> extraOfCluster) {
        String weighted = weightByCluster.entrySet().stream()
                .map(cluster -> YamlText.of(WEIGHTED)
                        .with("cluster", cluster.getKey())
                        .with("weight", cluster.getValue())
                        .with("pool", extraOfCluster.apply(cluster.getKey()))
                        .fill())
                .collect(joining());
        String clusters = weightByCluster.size() == 1
                ? "cluster: " + weightByCluster.keySet().iterator().next()
                : "weighted_clusters:\n  clusters:\n" + weighted.indent(2);
        return "route:\n" + ("timeout: 0s\n" + retries + clusters).indent(2);
    }

    /**
     * The pools behind one host name.
     *
     * @param fixed whether the name belongs to one pool, so that a model cannot choose another
     */
    private record Host(GatewayDescription gateway, List<Backend> backends, boolean fixed) {
        /** Where all pools are chosen by model, a request whose model cannot be read goes to the first. */
        static Host forOtherNames(GatewayDescription gateway) {
            List<Backend> weighted = gateway.backends().stream()
                    .filter(backend -> backend.weight() > 0)
                    .toList();
            return new Host(
                    gateway,
                    weighted.isEmpty() ? modelPools(gateway).stream().limit(1).toList() : weighted,
                    false);
        }

        private static List<Backend> modelPools(GatewayDescription gateway) {
            return gateway.backends().stream()
                    .filter(backend -> !backend.weightByModel().isEmpty())
                    .toList();
        }

        String modelRoutes(String match, String retries) {
            return ModelRoutes.areNeeded(gateway)
                    ? ModelRoutes.unsteered(
                            gateway, backends, fixed ? List.of() : modelPools(gateway), match, retries, enable())
                    : "";
        }

        String throughWarmpath(String retries) {
            return gateway.processor() == null ? action(retries, false) : action(retries, true) + enable();
        }

        private String enable() {
            String first = backends.get(0).pool();
            String pool = backends.size() == 1 && !first.equals(Backend.DEFAULT_POOL) ? first : null;

            return ModelRoutes.areNeeded(gateway)
                    ? ProcessorFilter.onRouteBeforeModels(pool, fixed)
                    : ProcessorFilter.onRoute(pool);
        }

        String action(String retries, boolean namesPools) {
            Map<String, Integer> weights = new LinkedHashMap<>();
            Map<String, String> naming = new HashMap<>();
            for (Backend backend : backends) {
                weights.put(backend.cluster(), backend.weight());
                naming.put(backend.cluster(), namesPools ? ProcessorFilter.onWeightedCluster(backend.pool()) : "");
            }
            return Routes.action(weights, retries, cluster -> naming.getOrDefault(cluster, ""));
        }
    }
}
