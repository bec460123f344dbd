package io.warmpath.gateway.kubernetes;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.gateway.AccessLogs;
import io.warmpath.gateway.Balancers;
import io.warmpath.gateway.GatewayWarnings;
import io.warmpath.gateway.PathMatch;
import io.warmpath.gateway.RouteFilters;
import io.warmpath.gateway.YamlText;
import io.warmpath.gateway.kubernetes.Rule.Backend;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Puts Warmpath on a route of Istio's gateways. Patches are merged into what Istio makes of the user's own objects. */
final class IstioAttachment {
    /** Istio builds the stats logger into its Envoy from 1.30. */
    private static final int FIRST_ENVOY_WITH_STATS = 38;

    /** Envoy ignores it where a DestinationRule has set the cluster's HTTP options. */
    private static final String IDLE_TIMEOUT =
            "common_http_protocol_options: {idle_timeout: 4s}  # engines close an idle connection after 5 s\n";

    private static final String RULE = """
            spec:
              host: ${host}
              exportTo: [.]
              ${policy}
            """;

    private static final String BINDING = """
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ${role}}
            subjects: [{kind: ServiceAccount, name: ${account}, namespace: ${namespace}}]
            """;

    private final Request request;
    private final Plan plan;
    private final WarmpathService warmpath;
    private final LlmRoute route;
    private final RouteFilters filters;
    private final Mesh mesh;

    IstioAttachment(Request request, Plan plan) {
        this.request = request;
        this.plan = plan;
        this.warmpath = request.warmpath();
        this.mesh = new Mesh(request.objects());
        this.route = request.route().manifest().kind() == Kind.VIRTUAL_SERVICE
                ? request.route().withNamedRules(plan)
                : request.route();
        String host = warmpath.id().host();
        this.filters = new RouteFilters(
                "warmpath." + route.id().namespace() + "." + route.id().name(),
                "{cluster_name: 'outbound|" + warmpath.port() + "||" + host + "', authority: " + host + "}",
                warmpath.pool(),
                request.options());
    }

    void addAll() {
        requireOwnRouteNames();
        requireReachableWorkers();
        route.rules()
                .forEach(rule -> filters.warningOf(route.manifest() + ", " + rule.title() + ",", rule.paths())
                        .ifPresent(plan::warn));
        if (route.rules().stream()
                .anyMatch(rule -> !rule.backends().get(0).subset().isEmpty())) {
            plan.warn(route.manifest()
                    + " leads to a subset. Warmpath's discovery must select those pods and no others.");
        }
        if (route.workers().isInferencePool() && !request.assumed()) {
            InferencePools.attach(request, plan);
        }
        for (IstioProxy proxy : IstioProxy.of(request.objects(), route.manifest())) {
            requireNoPrintedFilter(proxy);
            addWarmpathRule(proxy);
            addLoggers(proxy);
            addRouteFilter(proxy);
        }
    }

    private void addRouteFilter(IstioProxy proxy) {
        String namespace = proxy.id().namespace();
        boolean isPool = route.workers().isInferencePool();
        plan.add(
                Kind.ENVOY_FILTER,
                request.name(
                        namespace,
                        route.id().namespace(),
                        route.id().name(),
                        proxy.id().name()),
                EnvoyFilters.spec(proxy, isPool ? poolPatches() : servicePatches(proxy)),
                // Some meshes send a gateway only the clusters that its routes and these annotations name.
                Map.of("envoyfilter.istio.io/referenced-services", warmpath.id().host()),
                "on " + route.rules().stream().map(Rule::title).collect(joining(" and "))
                        + ", removes clients' steering headers" + (closesPaths() ? ", closes unguarded paths" : "")
                        + (isPool
                                ? ""
                                : ", and asks Warmpath after all of your filters; "
                                        + route.workers().id() + " obeys it, and otherwise balances as before"));
        if (isPool) {
            plan.share(
                    Kind.ENVOY_FILTER,
                    new ObjectName(namespace, "warmpath-pools." + proxy.id().name()),
                    EnvoyFilters.spec(proxy, EnvoyFilters.pickerAttributes()),
                    "tells endpoint pickers which worker answered");
        }
    }

    private boolean closesPaths() {
        return route.rules().stream().anyMatch(rule -> filters.closesPathsOf(rule.paths()));
    }

    private String servicePatches(IstioProxy proxy) {
        StringBuilder patches = new StringBuilder();
        filters.filters(closesPaths())
                .forEach(filter -> patches.append(EnvoyFilters.insertBefore(EnvoyFilters.ROUTER, filter)));
        patches.append(
                onRules("request_body_buffer_limit: " + request.options().maxBodyBytes() + "\n", filters::onRoute));
        route.rules().stream()
                .map(rule -> rule.backends().get(0))
                .distinct()
                .forEach(workers -> patches.append(EnvoyFilters.onCluster(
                        workers.port() == 0
                                ? "service: " + workers.host()
                                        + (workers.subset().isEmpty()
                                                ? ""
                                                : ", subset: " + YamlText.quoted(workers.subset()))
                                : "name: "
                                        + YamlText.quoted("outbound|" + workers.port() + "|" + workers.subset() + "|"
                                                + workers.host()),
                        (request.assumed() ? IDLE_TIMEOUT : "")
                                + Balancers.overrideHost(
                                        request.options().envoyVersion(),
                                        IstioBalancer.of(request.objects(), proxy, workers)))));
        return patches.toString();
    }

    /** Istio itself makes a pool's ext_proc filter and its balancer. */
    private String poolPatches() {
        String pool = warmpath.pool();
        return filters.guards(closesPaths()).stream()
                        .map(filter -> EnvoyFilters.insertBefore(EnvoyFilters.PICKER, filter))
                        .collect(joining())
                + onRules(
                        pool == null
                                ? ""
                                : "metadata: {filter_metadata: {warmpath: {pool: " + YamlText.quoted(pool) + "}}}\n",
                        filters::guardsOnRoute)
                + (request.assumed()
                        ? EnvoyFilters.onCluster(
                                "service: "
                                        + InferencePools.istioHost(
                                                route.workers().id()),
                                IDLE_TIMEOUT)
                        : "");
    }

    private String onRules(String settings, Function<List<PathMatch>, String> filterConfigs) {
        return route.rules().stream()
                .flatMap(rule -> rule.envoyRoutes().stream()
                        .map(name -> EnvoyFilters.onRoute(
                                name,
                                settings + "typed_per_filter_config:\n"
                                        + filterConfigs.apply(rule.paths()).indent(2))))
                .collect(joining());
    }

    /** One set serves all the routes of a gateway, or it would count each request several times. */
    private void addLoggers(IstioProxy proxy) {
        boolean hasStats = request.options().envoyVersion().minor() >= FIRST_ENVOY_WITH_STATS;
        String loggers = AccessLogs.items(request.options(), hasStats);
        if (!loggers.isEmpty()) {
            plan.share(
                    Kind.ENVOY_FILTER,
                    new ObjectName(
                            proxy.id().namespace(),
                            "warmpath-stats." + proxy.id().name()),
                    EnvoyFilters.spec(proxy, EnvoyFilters.loggers(loggers)),
                    "records Warmpath's decisions in Envoy's " + (hasStats ? "stats" : "access log"));
        }
        if (!hasStats) {
            plan.warn(GatewayWarnings.noStats(FIRST_ENVOY_WITH_STATS));
        } else if (!mesh.config()
                .at("/defaultConfig/proxyStatsMatcher")
                .toString()
                .contains("warmpath")) {
            plan.warn(
                    "Istio hides Envoy's stats for Warmpath until the gateway's pods have the annotation proxy.istio.io/config: 'proxyStatsMatcher: {inclusionPrefixes: [warmpath]}'.");
        }
    }

    /** A rule for many hosts would also limit, eject or encrypt the calls to Warmpath, unless it has its own. */
    private void addWarmpathRule(IstioProxy proxy) {
        String host = warmpath.id().host();
        String namespace = proxy.id().namespace();
        boolean isChecked =
                warmpath.tls() == WarmpathService.Tls.SIGNED || warmpath.tls() == WarmpathService.Tls.MUTUAL;
        ObjectNode policy = Trees.object();
        if (isChecked) {
            policy.putObject("tls")
                    .put("mode", warmpath.tls() == WarmpathService.Tls.MUTUAL ? "MUTUAL" : "SIMPLE")
                    .put("credentialName", warmpath.secret())
                    .put("sni", host);
        } else if (warmpath.tls() == WarmpathService.Tls.SELF_SIGNED) {
            policy.putObject("tls").put("mode", "SIMPLE").put("insecureSkipVerify", true);
        }
        List<Manifest> rules = mesh.destinationRules(proxy, host, warmpath.id().namespace());
        if (!rules.isEmpty() && Mesh.hostOf(rules.get(0)).equals(host)) {
            if (!policy.isEmpty() && rules.stream().allMatch(rule -> rule.spec().findValue("tls") == null)) {
                throw rules.get(0)
                        .refusal(
                                "Warmpath expects TLS, and Istio takes only this rule for its host.",
                                Trees.object().set("trafficPolicy", policy));
            }
            return;
        }
        if (!policy.isEmpty() || !rules.isEmpty()) {
            plan.share(
                    Kind.DESTINATION_RULE,
                    request.name(
                            namespace, warmpath.id().namespace(), warmpath.id().name()),
                    YamlText.of(RULE)
                            .with("host", host)
                            .with("policy", policy.isEmpty() ? "" : "trafficPolicy: " + policy)
                            .fill(),
                    policy.isEmpty()
                            ? "keeps " + rules.get(0) + " away from the calls to Warmpath"
                            : "calls Warmpath over TLS");
        }
        if (isChecked) {
            plan.warn("Create the Secret " + namespace + "/" + warmpath.secret() + " first, with ca.crt"
                    + (warmpath.tls() == WarmpathService.Tls.MUTUAL ? ", tls.crt and tls.key" : "")
                    + ". A gateway that waits for it does not become ready.");
        }
        if (warmpath.tls() == WarmpathService.Tls.MUTUAL) {
            ObjectName role = new ObjectName(
                    namespace, "warmpath-credentials." + proxy.id().name());
            plan.share(
                    Kind.ROLE,
                    role,
                    "rules: [{apiGroups: [''], resources: [secrets], verbs: [get, list, watch]}]",
                    "may read all Secrets of its namespace, which Istio demands of a gateway that gets a key");
            plan.share(
                    Kind.ROLE_BINDING,
                    role,
                    YamlText.of(BINDING)
                            .with("role", role.name())
                            .with("account", YamlText.quoted(proxy.serviceAccount()))
                            .with("namespace", YamlText.quoted(namespace))
                            .fill(),
                    "gives that to the service account " + proxy.serviceAccount());
        }
    }

    /** A patch finds a route by its name alone, on any host of the gateway. */
    private void requireOwnRouteNames() {
        Set<String> names = route.rules().stream()
                .flatMap(rule -> rule.envoyRoutes().stream())
                .collect(toSet());
        List<ObjectName> gateways = LlmRoute.gatewaysOf(route.manifest());
        boolean isClassic = route.manifest().kind() == Kind.VIRTUAL_SERVICE;
        for (Manifest other : request.objects().list(route.manifest().kind(), null)) {
            // Classic Gateways often select the same pods.
            List<ObjectName> theirs = LlmRoute.gatewaysOf(other);
            if (isClassic ? theirs.isEmpty() : Collections.disjoint(gateways, theirs)) {
                continue;
            }
            for (Rule rule : Rule.of(other)) {
                if (!Collections.disjoint(names, rule.envoyRoutes())
                        && !(other.id().equals(route.id()) && route.rules().contains(rule))) {
                    throw other.refusal("its " + rule.title() + " has the name of a rule of " + route.manifest()
                            + ", so Warmpath would get its requests too. Rename one of them.");
                }
            }
        }
    }

    /** Both would be asked. */
    private void requireNoPrintedFilter(IstioProxy proxy) {
        if (!request.assumed()) {
            request.objects()
                    .find(
                            Kind.ENVOY_FILTER,
                            new ObjectName(proxy.id().namespace(), warmpath.id().name()))
                    .filter(filter -> filter.spec().toString().contains("x-gateway-destination-endpoint"))
                    .ifPresent(filter -> {
                        throw filter.refusal(
                                "'warmpath envoy-config' made it, and attach replaces it. Delete it first.");
                    });
        }
    }

    /** Warmpath calls each pod by its address, which a sidecar of its own would not encrypt. */
    private void requireReachableWorkers() {
        Backend workers = route.workers();
        String namespace = workers.id().namespace();
        Optional<JsonNode> spec = request.objects()
                .find(workers.isInferencePool() ? Kind.INFERENCE_POOL : Kind.SERVICE, workers.id())
                .map(Manifest::spec);
        if (warmpath.hasWorkerCertificate() || request.assumed()) {
            return;
        }
        JsonNode selector = spec.map(
                        found -> workers.isInferencePool() ? found.at("/selector/matchLabels") : found.path("selector"))
                .orElse(MissingNode.getInstance());
        String port = spec.stream()
                .flatMap(found -> workers.isInferencePool()
                        ? found.path("targetPorts").valueStream()
                        : found.path("ports")
                                .valueStream()
                                .filter(each ->
                                        workers.port() == 0 || each.path("port").asInt() == workers.port()))
                .map(each -> each.path("targetPort")
                        .asText(each.path("port").asText(each.path("number").asText())))
                .findFirst()
                .orElse("");
        String advice =
                "Warmpath must poll each worker. Give it the mesh's certificate in worker_tls, as the manual's page on Kubernetes shows, or make the workers' port PERMISSIVE.";
        List<Manifest> pods = request.objects().list(Kind.POD, namespace).stream()
                .filter(pod -> !selector.isEmpty() && Manifest.selects(selector, pod.labels()))
                .toList();
        if (pods.isEmpty()) {
            mesh.strictPolicy(namespace, selector, port)
                    .ifPresent(policy ->
                            plan.warn(policy + " is STRICT. If the workers have sidecars, that matters: " + advice));
        }
        pods.stream()
                .filter(pod ->
                        pod.labels().path("security.istio.io/tlsMode").asText().equals("istio"))
                .flatMap(pod -> mesh.strictPolicy(namespace, pod.labels(), port).stream())
                .findFirst()
                .ifPresent(policy -> {
                    throw policy.refusal("it is STRICT, so the workers' sidecars turn Warmpath away. " + advice);
                });
    }
}
