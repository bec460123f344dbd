package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Istio's settings for a whole mesh, and which of its rules apply to a Service. */
final class Mesh {
    private static final String CONTROL_PLANE = "istio-system";

    private final Manifests objects;

    Mesh(Manifests objects) {
        this.objects = objects;
    }

    /** One for each revision. */
    Stream<Manifest> configMaps() {
        return objects.list(Kind.CONFIG_MAP, CONTROL_PLANE).stream()
                .filter(map -> map.json().path("data").has("mesh"));
    }

    JsonNode config() {
        return configMaps()
                .findFirst()
                .map(map -> {
                    try {
                        return Trees.parse(map.json().at("/data/mesh").asText());
                    } catch (IllegalArgumentException e) {
                        throw map.refusal("its 'mesh' is not YAML: " + e.getMessage());
                    }
                })
                .orElse(MissingNode.getInstance());
    }

    private String rootNamespace() {
        return config().path("rootNamespace").asText(CONTROL_PLANE);
    }

    /** The user's rules that a gateway applies to a host, oldest first. They all name the same host or pattern. */
    List<Manifest> destinationRules(IstioProxy proxy, String host, String serviceNamespace) {
        String client = proxy.id().namespace();
        for (String namespace : List.of(client, serviceNamespace, rootNamespace())) {
            List<Manifest> rules = objects.list(Kind.DESTINATION_RULE, namespace).stream()
                    .filter(rule -> !rule.isOurs() && covers(hostOf(rule), host) && appliesTo(rule, proxy))
                    .sorted(Comparator.<Manifest, Boolean>comparing(
                                    rule -> !rule.spec().has("workloadSelector"))
                            .thenComparing(Manifest.OLDEST_FIRST))
                    .toList();
            Optional<String> closest = rules.stream()
                    .map(Mesh::hostOf)
                    .max(Comparator.comparingInt(
                            pattern -> pattern.replace("*", "").length()));
            if (closest.isPresent()) {
                return rules.stream()
                        .filter(rule -> hostOf(rule).equals(closest.get()))
                        .toList();
            }
        }
        return List.of();
    }

    static String hostOf(Manifest rule) {
        return Rule.fullHost(rule.spec().path("host").asText(), rule.id().namespace());
    }

    private static boolean covers(String pattern, String host) {
        return pattern.equals(host) || (pattern.startsWith("*") && host.endsWith(pattern.substring(1)));
    }

    private static boolean appliesTo(Manifest rule, IstioProxy proxy) {
        String client = proxy.id().namespace();
        boolean isLocal = rule.id().namespace().equals(client);
        List<String> exports = Trees.texts(rule.spec().path("exportTo"));
        return rule.spec().has("workloadSelector")
                ? isLocal && Manifest.selects(rule.spec().at("/workloadSelector/matchLabels"), proxy.labels())
                : exports.isEmpty()
                        || exports.contains("*")
                        || exports.contains(client)
                        || (isLocal && exports.contains("."));
    }

    /** The policy that makes a pod with these labels take only mutual TLS on a port. */
    Optional<Manifest> strictPolicy(String namespace, JsonNode labels, String port) {
        Function<Manifest, String> mode = policy -> policy.spec()
                .path("portLevelMtls")
                .path(port)
                .path("mode")
                .asText(policy.spec().at("/mtls/mode").asText("UNSET"));
        Predicate<Manifest> isWide =
                policy -> policy.spec().at("/selector/matchLabels").isEmpty();
        return Stream.of(
                        oldestPolicy(
                                namespace,
                                isWide.negate()
                                        .and(policy ->
                                                Manifest.selects(policy.spec().at("/selector/matchLabels"), labels))),
                        oldestPolicy(namespace, isWide),
                        oldestPolicy(rootNamespace(), isWide))
                .flatMap(Optional::stream)
                .filter(policy -> !mode.apply(policy).equals("UNSET"))
                .findFirst()
                .filter(policy -> mode.apply(policy).equals("STRICT"));
    }

    private Optional<Manifest> oldestPolicy(String namespace, Predicate<Manifest> applies) {
        return objects.list(Kind.PEER_AUTHENTICATION, namespace).stream()
                .filter(applies)
                .min(Manifest.OLDEST_FIRST);
    }
}
