package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.gateway.Balancers;
import io.warmpath.gateway.kubernetes.Rule.Backend;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** How Istio balances a Service today, as the policy to fall back on when Warmpath names no worker. */
final class IstioBalancer {
    private IstioBalancer() {}

    /** An item of Envoy's {@code policies}. Throws if Envoy would reject the cluster with it. */
    static String of(Manifests objects, IstioProxy proxy, Backend workers) {
        Mesh mesh = new Mesh(objects);
        List<Manifest> rules =
                mesh.destinationRules(proxy, workers.host(), workers.id().namespace());
        Optional<Manifest> rule =
                rules.stream().filter(each -> each.spec().has("trafficPolicy")).findFirst();
        ObjectNode policy = rule.map(found -> atPort(found.spec().path("trafficPolicy"), workers.port()))
                .orElseGet(Trees::object);
        rules.stream()
                .flatMap(each -> each.spec().path("subsets").valueStream())
                .filter(subset -> subset.path("name").asText().equals(workers.subset()))
                .findFirst()
                .ifPresent(subset -> policy.setAll(atPort(subset.path("trafficPolicy"), workers.port())));

        JsonNode balancer = policy.path("loadBalancer");
        boolean ejects = policy.has("outlierDetection");
        String conflict =
                "Envoy rejects a cluster that has both weights for localities and the policy that steers, and a restarted gateway would then not serve the model. ";
        if (balancer.path("simple").asText().equals("PASSTHROUGH")) {
            throw rules.get(0)
                    .refusal("with PASSTHROUGH the gateway has no list of workers to choose from. Use LEAST_REQUEST.");
        } else if (weighsLocalities(balancer, ejects)) {
            throw rule.orElse(rules.get(0))
                    .refusal(
                            conflict + "For " + workers.host()
                                    + ", take out zoneAwareLbSetting, and distribute, failover and failoverPriority under localityLbSetting.");
        } else if (!balancer.has("localityLbSetting")) {
            String advice = "Give " + workers.host()
                    + " a DestinationRule with 'loadBalancer: {localityLbSetting: {enabled: false}}'.";
            objects.find(Kind.SERVICE, workers.id())
                    .filter(service -> service.spec()
                            .path("trafficDistribution")
                            .asText(service.annotation("networking.istio.io/traffic-distribution"))
                            .startsWith("Prefer"))
                    .ifPresent(service -> {
                        throw service.refusal("it has a trafficDistribution. " + conflict + advice);
                    });
            if (weighsLocalities(mesh.config(), ejects)) {
                throw mesh.configMaps()
                        .findFirst()
                        .orElseThrow()
                        .refusal("the mesh balances by locality. " + conflict + advice);
            }
        }
        return policyOf(balancer);
    }

    private static ObjectNode atPort(JsonNode policy, int port) {
        return Trees.copy(policy.path("portLevelSettings")
                .valueStream()
                .filter(settings -> settings.at("/port/number").asInt(-1) == port)
                .findFirst()
                .orElse(policy));
    }

    private static boolean weighsLocalities(JsonNode settings, boolean ejects) {
        JsonNode locality = settings.path("localityLbSetting");
        return settings.has("zoneAwareLbSetting")
                || (locality.path("enabled").asBoolean(true)
                        && (locality.has("distribute")
                                || (ejects && (locality.has("failover") || locality.has("failoverPriority")))));
    }

    private static String policyOf(JsonNode balancer) {
        JsonNode hash = balancer.path("consistentHash");
        if (hash.has("maglev")) {
            return Balancers.policy(
                    "maglev",
                    hash.path("maglev").has("tableSize")
                            ? Map.of("table_size", hash.at("/maglev/tableSize").asText())
                            : Map.of());
        } else if (hash.isObject()) {
            return Balancers.policy(
                    "ring_hash",
                    Map.of(
                            "minimum_ring_size",
                            hash.at("/ringHash/minimumRingSize")
                                    .asText(hash.path("minimumRingSize").asText("1024"))));
        }
        return switch (balancer.path("simple").asText()) {
            case "RANDOM" -> Balancers.policy("random", Map.of());
            case "ROUND_ROBIN" -> Balancers.policy("round_robin", slowStart(balancer));
            default -> Balancers.policy("least_request", slowStart(balancer));
        };
    }

    private static Map<String, String> slowStart(JsonNode balancer) {
        JsonNode warmup = balancer.path("warmup");
        String window = warmup.path("duration")
                .asText(balancer.path("warmupDurationSecs").asText());
        return window.isEmpty()
                ? Map.of()
                : Map.of(
                        "slow_start_config",
                        "{slow_start_window: " + seconds(window) + "s, aggression: {default_value: "
                                + warmup.path("aggression").asDouble(1)
                                + ", runtime_key: warmpath.aggression}, min_weight_percent: {value: "
                                + warmup.path("minimumPercent").asDouble(10) + "}}");
    }

    /** Istio takes Go's durations, such as {@code 1m30s}, and Envoy only seconds. */
    private static long seconds(String duration) {
        Map<String, Double> units = Map.of("h", 3600.0, "m", 60.0, "s", 1.0, "ms", 0.001);
        return (long) Math.ceil(Pattern.compile("(\\d+(?:\\.\\d+)?)(ms|[hms])")
                .matcher(duration)
                .results()
                .mapToDouble(part -> Double.parseDouble(part.group(1)) * units.getOrDefault(part.group(2), 0.0))
                .sum());
    }
}
