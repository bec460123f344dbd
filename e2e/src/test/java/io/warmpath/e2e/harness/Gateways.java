package io.warmpath.e2e.harness;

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

/** Makes Envoy bootstraps of the other things that {@code envoy-config} prints, as a user would. */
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

        merge(given.get("http_connection_manager"), bootstrap.at(MANAGER));
        given.get("clusters").forEach(bootstrap.withArray(CLUSTERS)::add);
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
