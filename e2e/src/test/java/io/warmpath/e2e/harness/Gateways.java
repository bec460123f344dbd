package io.warmpath.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;

/** Makes Envoy bootstraps of the other things that {@code envoy-config} prints, as a user or a controller would. */
public final class Gateways {
    private static final YAMLMapper YAML = new YAMLMapper();
    private static final String LISTENER = "/static_resources/listeners/0";
    private static final String MANAGER = LISTENER + "/filter_chains/0/filters/0/typed_config";
    private static final String ROUTES = MANAGER + "/route_config/virtual_hosts/0/routes";
    private static final String CLUSTERS = "/static_resources/clusters";

    private Gateways() {}

    /** Pastes the parts into a gateway that already carries web, WebSocket and gRPC traffic. */
    public static String pasted(
            String parts, InetSocketAddress web, InetSocketAddress sockets, InetSocketAddress grpc) {
        JsonNode given = documents(parts).get(0);
        ObjectNode bootstrap = load(
                "mixed-traffic",
                Map.of("WEB_PORT", web.getPort(), "SOCKETS_PORT", sockets.getPort(), "GRPC_PORT", grpc.getPort()));
        prepend(given.get("routes"), bootstrap.withArray(ROUTES));
        prepend(
                ((ObjectNode) given.get("http_connection_manager")).remove("http_filters"),
                bootstrap.withArray(MANAGER + "/http_filters"));
        merge(given.get("listener"), bootstrap.at(LISTENER));
        merge(given.get("http_connection_manager"), bootstrap.at(MANAGER));
        given.get("clusters").forEach(bootstrap.withArray(CLUSTERS)::add);
        return bootstrap.toPrettyString();
    }

    /** Applies an EnvoyFilter to what Istio makes of a route, which leads to an InferencePool or to a Service. */
    public static String istio(
            String resources,
            boolean toInferencePool,
            boolean reportsServed,
            InetSocketAddress warmpath,
            List<InetSocketAddress> workers) {
        ObjectNode bootstrap = gateway("istio", warmpath, workers);
        if (toInferencePool) {
            ObjectNode added = load("istio-inference-pool", Map.of("WARMPATH_PORT", warmpath.getPort()));
            if (!reportsServed) {
                added.findParent("selected_host_key").remove("selected_host_key");
            }
            prepend(added.get("http_filters"), bootstrap.withArray(MANAGER + "/http_filters"));
            merge(added.get("route"), bootstrap.at(ROUTES + "/0"));
            merge(added.get("cluster"), bootstrap.at(CLUSTERS + "/0"));
        }
        for (JsonNode patch : documents(resources).get(0).requiredAt("/spec/configPatches")) {
            JsonNode value = patch.requiredAt("/patch/value");
            switch (patch.get("applyTo").asText()) {
                case "LISTENER" -> merge(value, bootstrap.at(LISTENER));
                case "NETWORK_FILTER" -> merge(value.get("typed_config"), bootstrap.at(MANAGER));
                case "HTTP_FILTER" -> {
                    ArrayNode filters = bootstrap.withArray(MANAGER + "/http_filters");
                    filters.insert(filters.size() - 1, value);
                }
                case "HTTP_ROUTE" -> {
                    assertThat(patch.at("/match/routeConfiguration/vhost/route/name"))
                            .isEqualTo(bootstrap.at(ROUTES + "/0/name"));
                    merge(value, bootstrap.at(ROUTES + "/0"));
                }
                default -> {
                    assertThat(bootstrap.at(CLUSTERS + "/0/name").asText())
                            .endsWith("||" + patch.at("/match/cluster/service").asText());
                    merge(value, bootstrap.at(CLUSTERS + "/0"));
                }
            }
        }
        return bootstrap.toPrettyString();
    }

    /** What Envoy Gateway makes of the policies, whose buffered mode can ask for no trailers. */
    public static String envoyGateway(String resources, InetSocketAddress warmpath, List<InetSocketAddress> workers) {
        List<JsonNode> policies = documents(resources);
        JsonNode processor = policies.get(0).requiredAt("/spec/extProc/0");
        ObjectNode bootstrap = gateway("envoy-gateway", warmpath, workers);
        ObjectNode filter = bootstrap.withObject(MANAGER + "/http_filters/0/typed_config");
        filter.set("failure_mode_allow", processor.get("failOpen"));
        filter.set("message_timeout", processor.get("messageTimeout"));
        filter.set("allow_mode_override", processor.at("/processingMode/allowModeOverride"));
        filter.withObject("/metadata_options/receiving_namespaces")
                .set("untyped", processor.at("/metadata/writableNamespaces"));
        ((ObjectNode) bootstrap.findParent("override_host_sources"))
                .set(
                        "override_host_sources",
                        policies.get(1).requiredAt("/spec/loadBalancer/endpointOverride/extractFrom"));
        ArrayNode mutations =
                bootstrap.withArray(MANAGER + "/early_header_mutation_extensions/0/typed_config/mutations");
        policies.get(2)
                .requiredAt("/spec/headers/earlyRequestHeaders/remove")
                .forEach(name -> mutations.addObject().set("remove", name));
        return bootstrap.toPrettyString();
    }

    /** The same routes, health checks and retries without Warmpath: least request, and Envoy's outlier detection. */
    static String balancingAlone(String bootstrap) {
        ObjectNode parsed = (ObjectNode) documents(bootstrap).get(0);
        parsed.withObject(MANAGER).remove("access_log");
        parsed.withArray(MANAGER + "/http_filters")
                .removeIf(filter -> filter.get("name").asText().equals("warmpath"));
        parsed.findValues("typed_per_filter_config").forEach(filters -> ((ObjectNode) filters).remove("warmpath"));
        parsed.withArray(CLUSTERS)
                .removeIf(cluster -> cluster.get("name").asText().equals("warmpath"));
        for (JsonNode cluster : parsed.withArray(CLUSTERS)) {
            ((ObjectNode) cluster).remove("load_balancing_policy");
            // By default a tenth may be ejected, which of four workers is none.
            ((ObjectNode) cluster)
                    .put("lb_policy", "LEAST_REQUEST")
                    .putObject("outlier_detection")
                    .put("max_ejection_percent", 50);
        }
        return parsed.toPrettyString();
    }

    /** Puts a filter, written as a mapping, before all others. */
    public static String withFirstFilter(String bootstrap, String filter) {
        ObjectNode parsed = (ObjectNode) documents(bootstrap).get(0);
        parsed.withArray(MANAGER + "/http_filters").insert(0, documents(filter).get(0));
        return parsed.toPrettyString();
    }

    private static ObjectNode gateway(String name, InetSocketAddress warmpath, List<InetSocketAddress> workers) {
        ObjectNode bootstrap = load(name, Map.of("WARMPATH_PORT", warmpath.getPort()));
        for (InetSocketAddress worker : workers) {
            bootstrap
                    .withArray(CLUSTERS + "/0/load_assignment/endpoints/0/lb_endpoints")
                    .addObject()
                    .withObject("/endpoint/address/socket_address")
                    .put("address", worker.getAddress().getHostAddress())
                    .put("port_value", worker.getPort());
        }
        return bootstrap;
    }

    private static ObjectNode load(String name, Map<String, Integer> ports) {
        try {
            String text = Files.readString(Assets.root().resolve("e2e/src/test/resources/gateways/" + name + ".yaml"));
            for (Map.Entry<String, Integer> port : ports.entrySet()) {
                text = text.replace(port.getKey(), port.getValue().toString());
            }
            return (ObjectNode) YAML.readTree(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static List<JsonNode> documents(String yaml) {
        try {
            return YAML.readerFor(JsonNode.class).<JsonNode>readValues(yaml).readAll();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void prepend(JsonNode items, ArrayNode list) {
        for (int i = 0; i < items.size(); i++) {
            list.insert(i, items.get(i));
        }
    }

    private static void merge(JsonNode fields, JsonNode into) {
        ((ObjectNode) into).setAll((ObjectNode) fields);
    }
}
