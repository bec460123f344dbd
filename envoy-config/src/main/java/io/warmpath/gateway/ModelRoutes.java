package io.warmpath.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Keeps each request with its model when Warmpath has not steered it. Envoy then reads the model out of the JSON itself, and
 * matches the routes again. A gateway whose workers all serve the same models gets none of this.
 */
final class ModelRoutes {
    static final String FILTER = """
            name: model-from-body
            disabled: true  # except on routes that ask for it
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
              xds_matcher:
                matcher_list:  # a request that Warmpath has steered is not parsed again, and a WebSocket's body never ends
                  matchers:
                  - predicate:
                      or_matcher:
                        predicate:
                        - single_predicate:
                            input:
                              name: destination
                              typed_config:
                                '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                header_name: x-gateway-destination-endpoint
                            value_match: {contains: ':'}
                        - single_predicate:
                            input:
                              name: upgrade
                              typed_config:
                                '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                header_name: upgrade
                            value_match: {exact: websocket, ignore_case: true}
                    on_match:
                      action:
                        name: skip
                        typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter}
              extension_config:
                name: envoy.filters.http.json_to_metadata
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.http.json_to_metadata.v3.JsonToMetadata
                  request_rules:
                    allow_empty_content_type: true
                    allow_content_types_regex: {regex: '(?i).*json.*'}
                    rules:
                    - selectors: [{key: model}]
                      on_present: {metadata_namespace: warmpath.body, key: model}
            """;

    /** An entry of a route's {@code typed_per_filter_config}. */
    static final String ENABLE =
            "model-from-body: {'@type': type.googleapis.com/envoy.config.route.v3.FilterConfig, config: {}}";

    private static final String STEERED = """
            - name: steered-to-${pool}
              match:
                prefix: /
                dynamic_metadata:
                - {filter: envoy.lb, path: [{key: warmpath}, {key: worker}], value: {present_match: true}}
                - {filter: envoy.lb, path: [{key: warmpath}, {key: pool}], value: {string_match: {exact: '${pool}'}}}
              ${action}
            """;

    private static final String BY_BODY = """
            - match:
                prefix: /
                ${host}
                dynamic_metadata:
                ${conditions}
              ${action}
            """;

    private static final String BY_PATH = """
            - match:
                path: ${path}
                ${host}
              ${action}
            """;

    private static final String BY_QUERY = """
            - match:
                path: /v1/realtime
                ${host}
                query_parameters: [{name: model, string_match: {exact: ${model}}}]
              ${action}
            """;

    private ModelRoutes() {}

    static boolean areNeeded(GatewayDescription gateway) {
        return gateway.processor() != null
                && gateway.backends().stream()
                        .anyMatch(backend -> !backend.weightByModel().isEmpty()
                                || !backend.workersByModel().isEmpty());
    }

    /** For requests that Warmpath has steered, perhaps to another pool than their first route's. */
    static String steered(GatewayDescription gateway, String retries) {
        return gateway.backends().stream()
                .map(backend -> YamlText.of(STEERED)
                        .with("pool", backend.pool())
                        .with("action", Routes.action(Map.of(backend.cluster(), 1), retries))
                        .fill())
                .collect(joining());
    }

    /**
     * For the other requests of one host name.
     *
     * @param usual the pools of a model that chooses none
     * @param choosable the pools that a model may choose
     * @param enable switches Warmpath on, for the routes that match before it has been asked
     */
    static String unsteered(
            GatewayDescription gateway,
            List<Backend> usual,
            List<Backend> choosable,
            String host,
            String retries,
            String enable) {
        Map<String, String> actionByModel = new TreeMap<>();
        Stream.concat(usual.stream(), choosable.stream())
                .flatMap(backend -> Stream.concat(
                        backend.weightByModel().keySet().stream(), backend.workersByModel().keySet().stream()))
                .forEach(model -> {
                    Map<String, Integer> weights = clustersOf(model, usual, choosable);
                    if (!weights.isEmpty()) {
                        actionByModel.put(model, Routes.action(weights, retries));
                    }
                });
        Map<String, String> modelByName = new LinkedHashMap<>();
        actionByModel.keySet().forEach(model -> modelByName.put(model, model));
        gateway.modelByAlias().forEach(modelByName::putIfAbsent);
        StringBuilder routes = new StringBuilder("# Without Warmpath, these keep a request with its model.\n");
        modelByName.forEach((name, model) -> {
            String action = actionByModel.get(model);
            if (action != null) {
                routes.append(YamlText.of(BY_BODY)
                        .with("host", host)
                        .with("conditions", conditions(name))
                        .with("action", action)
                        .fill());
            }
        });
        actionByModel.forEach((model, action) -> routes.append(YamlText.of(BY_PATH)
                .with("path", YamlText.quoted("/v1/models/" + model))
                .with("host", host)
                .with("action", action + enable)
                .fill()));
        actionByModel.forEach((model, action) -> Stream.of(model, URLEncoder.encode(model, UTF_8))
                .distinct()
                .forEach(spelling -> routes.append(YamlText.of(BY_QUERY)
                        .with("model", YamlText.quoted(spelling))
                        .with("host", host)
                        .with("action", action + enable)
                        .fill())));
        return routes.toString();
    }

    private static Map<String, Integer> clustersOf(String model, List<Backend> usual, List<Backend> choosable) {
        Map<String, Integer> weights = new LinkedHashMap<>();
        choosable.stream()
                .filter(backend -> backend.weightByModel().containsKey(model))
                .forEach(backend -> weights.put(
                        backend.clusterOf(model), backend.weightByModel().getOrDefault(model, 0)));
        if (weights.isEmpty()) {
            Stream.concat(usual.stream(), choosable.stream())
                    .filter(backend -> backend.workersByModel().containsKey(model)
                            || (usual.contains(backend)
                                    && backend.workersByModel().isEmpty()))
                    .forEach(backend -> weights.put(backend.clusterOf(model), Math.max(1, backend.weight())));
        }
        return weights;
    }

    /** Envoy limits the size of a regular expression, so a pattern is matched piece by piece. */
    private static String conditions(String pattern) {
        String[] parts = pattern.split("\\*", -1);
        List<String> matchers = new ArrayList<>();
        for (int i = 0; i < parts.length; i++) {
            String atEdge = i == 0 ? "prefix" : "suffix";
            String kind = i == 0 || i == parts.length - 1 ? atEdge : "contains";
            if (!parts[i].isEmpty()) {
                matchers.add("{string_match: {" + (parts.length == 1 ? "exact" : kind) + ": "
                        + YamlText.quoted(parts[i]) + "}}");
            }
        }
        return (matchers.isEmpty() ? List.of("{present_match: true}") : matchers)
                .stream()
                        .map(matcher -> "- {filter: warmpath.body, path: [{key: model}], value: " + matcher + "}")
                        .collect(joining("\n"));
    }
}
