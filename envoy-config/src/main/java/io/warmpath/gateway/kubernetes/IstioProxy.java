package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.gateway.YamlText;
import java.util.List;
import java.util.stream.Stream;

/**
 * The pods of an Istio gateway.
 *
 * @param id of their Gateway or, for a classic one, of their Deployment
 * @param selection the part of an EnvoyFilter's spec that names them
 */
record IstioProxy(ObjectName id, String selection, JsonNode labels, String serviceAccount) {
    static List<IstioProxy> of(Manifests objects, Manifest route) {
        return LlmRoute.gatewaysOf(route).stream()
                .flatMap(id -> route.kind() == Kind.HTTP_ROUTE
                        ? Stream.of(ofGateway(objects.require(Kind.GATEWAY, id, route + " names it.")))
                        : selectedBy(objects, objects.require(Kind.ISTIO_GATEWAY, id, route + " names it.")))
                .distinct()
                .toList();
    }

    private static IstioProxy ofGateway(Manifest gateway) {
        String name = gateway.id().name();
        JsonNode own = gateway.spec().at("/infrastructure/labels");
        String account = gateway.annotation("gateway.istio.io/service-account");
        return new IstioProxy(
                gateway.id(),
                "targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: " + YamlText.quoted(name) + "}]",
                Trees.copy(own.isMissingNode() ? gateway.labels() : own)
                        .put("gateway.networking.k8s.io/gateway-name", name),
                account.isEmpty()
                        ? name + "-" + gateway.spec().path("gatewayClassName").asText()
                        : account);
    }

    private static Stream<IstioProxy> selectedBy(Manifests objects, Manifest gateway) {
        JsonNode selector = gateway.spec().path("selector");
        List<IstioProxy> proxies = Stream.of(Kind.DEPLOYMENT, Kind.DAEMON_SET)
                .flatMap(kind -> objects.list(kind, null).stream())
                .filter(workload -> !selector.isEmpty()
                        && Manifest.selects(selector, workload.spec().at("/template/metadata/labels")))
                .map(workload -> new IstioProxy(
                        workload.id(),
                        "workloadSelector: {labels: " + workload.spec().at("/selector/matchLabels") + "}",
                        workload.spec().at("/template/metadata/labels"),
                        workload.spec().at("/template/spec/serviceAccountName").asText("default")))
                .toList();
        if (proxies.isEmpty()) {
            throw gateway.refusal("no Deployment or DaemonSet " + objects.place()
                    + " has the pods that it selects. An EnvoyFilter must be in their namespace, so add that one.");
        }
        return proxies.stream();
    }
}
