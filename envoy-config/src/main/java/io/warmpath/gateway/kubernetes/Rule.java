package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.warmpath.gateway.PathMatch;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One rule of an HTTPRoute or a VirtualService.
 *
 * @param name empty if it has none
 * @param envoyRoutes what Istio calls the routes that it makes of it; none if it gives them no name
 */
record Rule(int index, String name, List<String> envoyRoutes, List<PathMatch> paths, List<Backend> backends) {
    /**
     * A Service or an InferencePool.
     *
     * @param host by which Istio knows a Service
     * @param port 0 if the rule names none
     * @param subset empty for none
     */
    record Backend(String kind, ObjectName id, String host, int port, String subset) {
        boolean isInferencePool() {
            return kind.equals(Kind.INFERENCE_POOL.label);
        }
    }

    static List<Rule> of(Manifest route) {
        JsonNode rules = route.spec().path(listOf(route));
        return IntStream.range(0, rules.size())
                .mapToObj(i -> route.kind() == Kind.HTTP_ROUTE
                        ? ofHttpRoute(route.id(), i, rules.path(i))
                        : ofVirtualService(route.id(), i, rules.path(i)))
                .toList();
    }

    /** The key of a route's rules. */
    static String listOf(Manifest route) {
        return route.kind() == Kind.HTTP_ROUTE ? "rules" : "http";
    }

    String title() {
        return name.isEmpty() ? "rule " + (index + 1) : "rule '" + name + "'";
    }

    private static Rule ofHttpRoute(ObjectName route, int index, JsonNode rule) {
        String name = rule.path("name").asText();
        JsonNode rewrite = rule.path("filters")
                .valueStream()
                .map(filter -> filter.at("/urlRewrite/path"))
                .filter(JsonNode::isObject)
                .findFirst()
                .orElse(MissingNode.getInstance());
        List<Backend> backends = rule.path("backendRefs")
                .valueStream()
                .filter(backend -> backend.path("weight").asInt(1) > 0)
                .map(backend -> {
                    ObjectName id = ObjectName.of(backend, route.namespace());
                    return new Backend(
                            backend.path("kind").asText(Kind.SERVICE.label),
                            id,
                            id.host(),
                            backend.path("port").asInt(),
                            "");
                })
                .toList();
        return new Rule(
                index,
                name,
                List.of(name.isEmpty() ? route.namespace() + "." + route.name() + "." + index : name),
                matches(rule.path("matches"))
                        .map(match -> pathOf(match.path("path"), rewrite))
                        .distinct()
                        .toList(),
                backends);
    }

    private static PathMatch pathOf(JsonNode path, JsonNode rewrite) {
        String value = path.path("value").asText("/");
        String whole = rewrite.path("replaceFullPath").textValue();
        String prefix = rewrite.path("replacePrefixMatch").textValue();
        String type = path.path("type").asText();
        if (type.equals("RegularExpression")) {
            return new PathMatch(PathMatch.Kind.REGEX, value, whole);
        } else if (type.equals("Exact") || whole != null) {
            return new PathMatch(PathMatch.Kind.EXACT, value, whole);
        } else if (prefix == null) {
            return new PathMatch(PathMatch.Kind.PREFIX, value, null);
        }
        // These prefixes are whole segments, and a slash at their end means nothing.
        String end = value.equals("/") || prefix.matches("/?") ? "/" : "";
        return new PathMatch(
                PathMatch.Kind.PREFIX, value.replaceFirst("/$", "") + end, prefix.replaceFirst("/$", "") + end);
    }

    private static Rule ofVirtualService(ObjectName route, int index, JsonNode rule) {
        String name = rule.path("name").asText();
        JsonNode rewrite = rule.path("rewrite");
        List<PathMatch> paths = matches(rule.path("match"))
                .map(match -> {
                    JsonNode uri = match.path("uri");
                    PathMatch.Kind kind = uri.has("exact")
                            ? PathMatch.Kind.EXACT
                            : uri.has("regex") ? PathMatch.Kind.REGEX : PathMatch.Kind.PREFIX;
                    return rewrite.has("uriRegexRewrite")
                            ? PathMatch.OPAQUE
                            : new PathMatch(
                                    kind,
                                    uri.path(kind.name().toLowerCase(Locale.ROOT))
                                            .asText("/"),
                                    rewrite.path("uri").textValue());
                })
                .distinct()
                .toList();
        List<String> envoyRoutes = matches(rule.path("match"))
                .map(match ->
                        match.has("name") ? name + "." + match.path("name").asText() : name)
                .distinct()
                .toList();
        List<Backend> backends = rule.path("route")
                .valueStream()
                .filter(weighted -> rule.path("route").size() == 1
                        || weighted.path("weight").asInt() > 0)
                .map(weighted -> {
                    JsonNode destination = weighted.path("destination");
                    String host = fullHost(destination.path("host").asText(), route.namespace());
                    String[] labels = host.split("\\.", -1);
                    boolean isService = labels.length > 3 && labels[2].equals("svc");
                    return new Backend(
                            isService ? Kind.SERVICE.label : "host",
                            isService ? new ObjectName(labels[1], labels[0]) : new ObjectName(route.namespace(), host),
                            host,
                            destination.at("/port/number").asInt(),
                            destination.path("subset").asText());
                })
                .toList();
        return new Rule(index, name, name.isEmpty() ? List.of() : envoyRoutes, paths, backends);
    }

    /** Istio takes a name without dots for a Service of the same namespace. */
    static String fullHost(String host, String namespace) {
        return host.contains(".") || host.equals("*") ? host : new ObjectName(namespace, host).host();
    }

    /** A rule without matches takes everything. */
    private static Stream<JsonNode> matches(JsonNode list) {
        return list.isEmpty() ? Stream.of(MissingNode.getInstance()) : list.valueStream();
    }
}
