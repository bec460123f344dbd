package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.CannotAttachException;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.YamlText;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A route that flags describe, for {@code envoy-config}, which cannot see a cluster.
 *
 * @param rules of the route that lead to the workers, each by its name or its index
 * @param hostnames of a route that we make; none for any
 */
public record AssumedRoute(
        ObjectName gateway,
        ObjectName route,
        List<String> rules,
        List<String> hostnames,
        WarmpathService warmpath,
        FilterOptions options) {
    private static final String OBJECTS = """
            apiVersion: gateway.networking.k8s.io/v1
            kind: GatewayClass
            metadata: {name: envoy-gateway}
            spec: {controllerName: gateway.envoyproxy.io/gatewayclass-controller, parametersRef: {name: proxy}}
            ---
            apiVersion: gateway.envoyproxy.io/v1alpha1
            kind: EnvoyProxy
            metadata: {name: proxy, namespace: ${namespace}}
            spec: {backendTLS: {clientCertificateRef: {}}}
            ---
            apiVersion: gateway.networking.k8s.io/v1
            kind: Gateway
            metadata: {name: ${name}, namespace: ${namespace}}
            spec: {gatewayClassName: ${class}, listeners: [{name: http, protocol: HTTP}]}
            """;

    private static final String POOL = """
            spec:
              selector:
                matchLabels: ${labels}
              targetPorts: [{number: ${port}}]
              endpointPickerRef: ${picker}
            """;

    private static final String EXISTING_POOL = """
            # After applying this, point the InferencePool at Warmpath:
            #   kubectl -n ${namespace} patch inferencepools.inference.networking.k8s.io ${pool} --type merge \\
            #     -p '{"spec": {"endpointPickerRef": ${picker}}}'
            """;

    private static final List<String> APIS =
            List.of("chat/completions", "completions", "embeddings", "messages", "models", "realtime", "responses");

    /** For an HTTPRoute that leads to the workers' Service. */
    public Attachment istio(String workersService) {
        Plan plan = plan(request("istio", route, Kind.SERVICE, workersService));
        plan.warn(
                unseen()
                        + "It takes the workers' balancer for LEAST_REQUEST. If a DestinationRule weighs their localities, Envoy rejects the cluster, and a restarted gateway stops serving the model.");
        return attachment(plan);
    }

    /** For an InferencePool that now has another endpoint picker. */
    public Attachment existingInferencePool(String pool) {
        Request request = request("istio", route, Kind.INFERENCE_POOL, pool);
        Plan plan = plan(request);
        plan.warn(unseen() + "On any other rule that leads to the pool, clients' steering headers are not removed.");
        Attachment attachment = attachment(plan);
        String advice = YamlText.of(EXISTING_POOL)
                .with("namespace", route.namespace())
                .with("pool", pool)
                .with("picker", InferencePools.picker(request))
                .fill();
        return new Attachment(advice + attachment.text(), attachment.changes(), attachment.warnings());
    }

    /** For a new InferencePool and its route. Their name starts with Warmpath's, so that they replace nothing of the user's. */
    public Attachment newInferencePool(Map<String, String> labels, int workerPort) {
        ObjectName id = new ObjectName(route.namespace(), warmpath.id().name() + "-" + route.name());
        Request request = new AssumedRoute(gateway, route, List.of("0"), hostnames, warmpath, options)
                .request("istio", id, Kind.INFERENCE_POOL, id.name());
        Plan plan = plan(request);
        plan.add(
                Kind.INFERENCE_POOL,
                id,
                YamlText.of(POOL)
                        .with("labels", YamlText.flowMap(labels))
                        .with("port", workerPort)
                        .with("picker", InferencePools.picker(request))
                        .fill(),
                Map.of(),
                "selects the workers");
        plan.add(
                Kind.HTTP_ROUTE,
                id,
                Trees.yaml(Trees.object().set("spec", request.route().manifest().spec())),
                Map.of(),
                "leads to them");
        plan.warn(
                "The new HTTPRoute " + id + " serves the model on "
                        + (hostnames.isEmpty()
                                ? "every host of the Gateway, unless --hostname names some"
                                : String.join(" and ", hostnames))
                        + ". Policies that name your own routes or their hosts may not cover it. For a route that exists, use 'warmpath attach'.");
        return attachment(plan);
    }

    /** For an HTTPRoute whose rules all lead to the workers, or else for its rules of these names. */
    public Attachment envoyGateway() {
        if (rules.stream().anyMatch(AssumedRoute::isIndex) && !rules.equals(List.of("0"))) {
            throw new CannotAttachException("--rules: Envoy Gateway finds a rule only by its name");
        }
        Plan plan = plan(request("envoy-gateway", route, Kind.SERVICE, "workers"));
        plan.warn(
                "envoy-config cannot see your policies; 'warmpath attach' can. If the route has an EnvoyExtensionPolicy or a BackendTrafficPolicy, or the Gateway a ClientTrafficPolicy, yours wins: Warmpath is then not obeyed, or clients can steer and prompts get 413. 'warmpath check --gateway' tells.");
        if (warmpath.tls() == WarmpathService.Tls.MUTUAL) {
            plan.warn("The Gateway's EnvoyProxy needs a client certificate in backendTLS.clientCertificateRef.");
        }
        return attachment(plan);
    }

    private String unseen() {
        return "envoy-config cannot see your cluster; 'warmpath attach' can. This covers only the rules " + rules
                + " of HTTPRoute " + route + ": give --rules a rule's name if it has one, or else its index. ";
    }

    private Request request(String gatewayClass, ObjectName id, Kind backend, String workers) {
        ManifestFiles objects = new ManifestFiles("described by the flags", id.namespace());
        objects.add(
                YamlText.of(OBJECTS)
                        .with("name", YamlText.quoted(gateway.name()))
                        .with("namespace", YamlText.quoted(gateway.namespace()))
                        .with("class", gatewayClass)
                        .fill(),
                "flags");
        ObjectNode manifest =
                Trees.object().put("apiVersion", Kind.HTTP_ROUTE.apiVersion).put("kind", Kind.HTTP_ROUTE.label);
        manifest.putObject("metadata").put("name", id.name());
        manifest.withArray("/spec/parentRefs")
                .addObject()
                .put("name", gateway.name())
                .put("namespace", gateway.namespace());
        hostnames.forEach(hostname -> manifest.withArray("/spec/hostnames").add(hostname));
        ArrayNode list = manifest.withArray("/spec/rules");
        int numbered = rules.stream()
                        .filter(AssumedRoute::isIndex)
                        .mapToInt(Integer::parseInt)
                        .max()
                        .orElse(-1)
                + 1;
        IntStream.range(0, numbered).forEach(i -> list.addObject());
        for (String name : rules) {
            ObjectNode rule = isIndex(name)
                    ? (ObjectNode) list.get(Integer.parseInt(name))
                    : list.addObject().put("name", name);
            // The paths of a route that exists are unknown, so any may need closing.
            boolean isNew = !id.equals(route);
            Stream<String> paths = isNew
                    ? APIS.stream().map(api -> "/v1/" + api)
                    : Stream.of(options.closesUnguardedPaths() ? "/" : "/v1");
            paths.forEach(path -> rule.withArray("/matches")
                    .addObject()
                    .putObject("path")
                    .put("type", "PathPrefix")
                    .put("value", path));
            ObjectNode reference = rule.putArray("backendRefs")
                    .addObject()
                    .put("kind", backend.label)
                    .put("name", workers);
            if (backend == Kind.INFERENCE_POOL) {
                reference.put("group", "inference.networking.k8s.io");
            }
        }
        if (!isIndex(rules.get(0))) {
            list.addObject();
        }
        objects.add(manifest.toString(), "flags");
        return new Request(
                objects, LlmRoute.of(objects.require(Kind.HTTP_ROUTE, id, ""), workers), warmpath, options, true);
    }

    private static boolean isIndex(String rule) {
        return rule.matches("\\d{1,2}");
    }

    private static Plan plan(Request request) {
        return new RouteAttacher(
                        request.objects(), Kind.HTTP_ROUTE, request.route().id())
                .plan(request);
    }

    private Attachment attachment(Plan plan) {
        return plan.attachment("Generated by warmpath envoy-config for a gateway that has Envoy "
                + options.envoyVersion() + " or later.");
    }
}
