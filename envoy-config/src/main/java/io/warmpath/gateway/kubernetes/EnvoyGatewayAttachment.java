package io.warmpath.gateway.kubernetes;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.gateway.BodyMode;
import io.warmpath.gateway.CannotAttachException;
import io.warmpath.gateway.Clusters;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.PathMatch;
import io.warmpath.gateway.RouteFilters;
import io.warmpath.gateway.SteeringHeaders;
import io.warmpath.gateway.YamlText;
import io.warmpath.gateway.kubernetes.EnvoyGatewayPolicies.Listener;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Puts Warmpath on a route of Envoy Gateway. Our policies merge into the Gateway's. Where the user has one on the same
 * target, ours would lose or displace it, so theirs must hold our part.
 */
final class EnvoyGatewayAttachment {
    // By the version of their Envoy: Envoy Gateway 1.9 and 1.10.
    private static final int FIRST_TO_MERGE_EXTENSIONS = 39;
    private static final int FIRST_TO_LIMIT_ROUTES = 40;

    private static final String MERGE = "mergeType: StrategicMerge  # keeps the Gateway's policy in force\n";
    private static final String ONLY_ONE = "Envoy Gateway takes only one such policy here, so it must also ";

    private static final String PROCESSOR = """
            backendRefs: [{group: '', kind: Service, name: ${name}, namespace: ${namespace}, port: ${port}}]
            backendSettings:
              circuitBreaker: {maxConnections: ${max}, maxPendingRequests: ${max}, maxParallelRequests: ${max}}
            metadata:
              writableNamespaces: [envoy.lb]
              accessibleNamespaces: [${forwarded}]
            ${mode}
            """;

    private static final String BUFFERED = """
            failOpen: ${failOpen}
            messageTimeout: ${seconds}s  # cannot be extended here, so it covers any wait in Warmpath's queues
            processingMode:
              allowModeOverride: true  # Warmpath asks to hear when a response ends
              request: {body: Buffered}
              response: {attributes: [upstream.address]}  # the worker that answered
            """;

    private static final String DUPLEX = """
            processingMode:
              request: {body: FullDuplexStreamed}
              response: {body: FullDuplexStreamed, attributes: [upstream.address]}
            """;

    private static final String FOR_ENGINES = """
            circuitBreaker: {maxConnections: ${max}, maxPendingRequests: ${max}, maxParallelRequests: ${max}, maxParallelRetries: ${max}}
            timeout:
              http: {requestTimeout: 0s, connectionIdleTimeout: 4s}  # engines close an idle connection after 5 s
            retry:
              numRetries: 2
              retryOn: ${conditions}
            """;

    private static final String ON_NO_START =
            "{triggers: [connect-failure, reset-before-request]}  # what no worker can have started";
    private static final String ALSO_ON_ERRORS =
            "{triggers: [connect-failure, reset-before-request, retriable-status-codes], httpStatusCodes: [502, 503]}";

    private static final String FOR_LONG_ANSWERS =
            "timeout: {http: {streamIdleTimeout: 1h}}  # an answer that is not streamed is silent until it is complete\n";

    private final Request request;
    private final Plan plan;
    private final WarmpathService warmpath;
    private final FilterOptions options;
    private final EnvoyGatewayPolicies policies;
    private final LlmRoute route;

    EnvoyGatewayAttachment(Request request, Plan plan) {
        this.request = request;
        this.plan = plan;
        this.warmpath = request.warmpath();
        this.options = request.options();
        this.policies =
                new EnvoyGatewayPolicies(request.objects(), request.route().manifest());
        boolean hasRulePolicies = Stream.of(Kind.EXTENSION_POLICY, Kind.BACKEND_POLICY)
                .anyMatch(kind -> request.route().rules().stream()
                                .map(rule -> policies.on(kind, rule).isPresent())
                                .distinct()
                                .count()
                        > 1);
        this.route = request.route().leadsOnlyToWorkers() && !hasRulePolicies
                ? request.route()
                : request.route().withNamedRules(plan);
    }

    void addAll() {
        requireSupported();
        List<Manifest> gateways =
                policies.listeners().stream().map(Listener::gateway).distinct().toList();
        gateways.forEach(gateway -> EnvoyProxySettings.require(policies, gateway, route, warmpath));
        RouteFilters paths = new RouteFilters("", "", null, options);
        route.rules()
                .forEach(rule -> paths.warningOf(route.manifest() + ", " + rule.title() + ",", rule.paths())
                        .map(warning ->
                                warning.replace("--close-unguarded-paths closes them", "Match only /v1 to close them"))
                        .ifPresent(plan::warn));
        // First, so that no client can steer while the others are being applied.
        gateways.forEach(this::addClientPolicy);
        EnvoyGatewayAccess.add(request, plan);
        addBackendPolicy();
        addExtensionPolicy();
        plan.warn(
                "Envoy's stats for Warmpath (envoy_warmpath_*) are left out, since Envoy Gateway has no setting for them. Warmpath's own /metrics has the same figures.");
    }

    private void requireSupported() {
        Manifest manifest = route.manifest();
        if (route.workers().isInferencePool()) {
            throw manifest.refusal(
                    "Envoy Gateway alone does not serve InferencePools. Lead the route to the workers' Service.");
        } else if (warmpath.pool() != null) {
            throw manifest.refusal(
                    "Envoy Gateway cannot tell Warmpath a route's pool. Run one Warmpath for each pool, and name it with --service.");
        } else if (warmpath.tls() == WarmpathService.Tls.SELF_SIGNED) {
            throw manifest.refusal("Envoy Gateway checks certificates, so server.tls cannot be self_signed.");
        } else if (options.accessLog() != null) {
            throw new CannotAttachException("--access-log: Envoy Gateway's log is set in its EnvoyProxy resource");
        } else if (options.closesUnguardedPaths()
                && route.rules().stream()
                        .flatMap(rule -> rule.paths().stream())
                        .anyMatch(PathMatch::exposesUnguardedPaths)) {
            throw manifest.refusal(
                    "Envoy Gateway has no policy that closes paths without replacing yours. Make the route match only /v1.");
        } else if (policies.listeners().isEmpty()) {
            throw manifest.refusal("its parentRefs name no HTTP listener. Correct them.");
        }
        if (!request.assumed()) {
            request.objects()
                    .find(
                            Kind.EXTENSION_POLICY,
                            new ObjectName(route.id().namespace(), warmpath.id().name()))
                    .filter(policy ->
                            policy.isOurs() && policy.annotation(Plan.ROUTE).endsWith("/" + route.id()))
                    .ifPresent(policy -> {
                        throw policy.refusal(
                                "'warmpath envoy-config' made it, and attach replaces it. Run attach with --remove first.");
                    });
        }
    }

    private void addExtensionPolicy() {
        long seconds =
                options.messageTimeout(options.longestWait()).plusMillis(999).toSeconds();
        String processor = YamlText.of(PROCESSOR)
                .with("name", YamlText.quoted(warmpath.id().name()))
                .with("port", warmpath.port())
                .with("namespace", YamlText.quoted(warmpath.id().namespace()))
                .with("max", Clusters.MAX_STREAMS)
                .with("forwarded", options.forwardedNamespaces())
                .with(
                        "mode",
                        options.bodyMode() == BodyMode.DUPLEX
                                ? DUPLEX
                                : YamlText.of(BUFFERED)
                                        .with("seconds", seconds)
                                        .with("failOpen", !options.failsClosed())
                                        .fill())
                .fill();
        List<Rule> rules = rulesWithoutPolicy(Kind.EXTENSION_POLICY, policy -> {
            if (policy.spec()
                    .path("extProc")
                    .valueStream()
                    .noneMatch(each -> EnvoyGatewayPolicies.calls(policy, each, warmpath.id()))) {
                if (policy.spec().has("targetSelectors")
                        || !EnvoyGatewayPolicies.references(policy).allMatch(this::namesOnlyWorkers)) {
                    throw policy.refusal(
                            "it covers other traffic beside the workers', and Envoy Gateway takes only one such policy for each rule. Give the workers' rules a copy of their own, and run this again.");
                }
                ObjectNode patch = Trees.object();
                patch.putArray("extProc")
                        .addAll(policy.spec().path("extProc").valueStream().toList())
                        .add(Trees.parse(processor));
                throw policy.refusal(ONLY_ONE + "call Warmpath.", patch);
            }
        });
        if (rules.isEmpty()) {
            return;
        }
        boolean merges = options.envoyVersion().minor() >= FIRST_TO_MERGE_EXTENSIONS;
        for (Manifest inherited : policies.inherited(Kind.EXTENSION_POLICY)) {
            if (!merges || inherited.spec().has("extProc")) {
                throw inherited.refusal("a policy on the route would replace its " + (merges ? "extProc" : "extensions")
                        + ". Give " + route.manifest() + " a copy of this policy, and run this again.");
            }
        }
        plan.add(
                Kind.EXTENSION_POLICY,
                request.name(route.id().namespace(), route.id().name()),
                spec(targets(rules) + (merges ? MERGE : "") + "extProc:\n" + YamlText.item(processor)),
                Map.of(),
                "asks Warmpath on " + rules.stream().map(Rule::title).collect(joining(" and ")));
    }

    private boolean namesOnlyWorkers(JsonNode reference) {
        String section = reference.path("sectionName").asText();
        return reference.path("name").asText().equals(route.id().name())
                && (section.isEmpty()
                        ? route.leadsOnlyToWorkers()
                        : route.rules().stream().anyMatch(rule -> rule.name().equals(section)));
    }

    private void addBackendPolicy() {
        List<Manifest> inherited = policies.inherited(Kind.BACKEND_POLICY);
        List<Rule> rules = rulesWithoutPolicy(Kind.BACKEND_POLICY, policy -> {
            List<Manifest> merged = policy.spec().has("mergeType") ? inherited : List.of();
            ObjectNode patch = steering(
                    policy.spec().has("loadBalancer") ? List.of(policy) : merged,
                    Stream.concat(Stream.of(policy), merged.stream()).toList());
            if (!EnvoyGatewayPolicies.obeysHeader(policy) || patch.has("requestBuffer")) {
                throw policy.refusal(
                        ONLY_ONE + "obey Warmpath" + (patch.has("requestBuffer") ? " and take large bodies." : "."),
                        patch);
            }
        });
        if (!rules.isEmpty()) {
            String more = request.assumed()
                    ? YamlText.of(FOR_ENGINES)
                            .with("max", Clusters.MAX_STREAMS)
                            .with("conditions", request.options().retriesErrors() ? ALSO_ON_ERRORS : ON_NO_START)
                            .fill()
                    : "";
            plan.add(
                    Kind.BACKEND_POLICY,
                    request.name(route.id().namespace(), route.id().name()),
                    spec(targets(rules) + MERGE + Trees.yaml(steering(inherited, inherited)) + more),
                    Map.of(),
                    route.workers().id() + " obeys Warmpath, and otherwise balances as before");
        }
    }

    /** The balancer of the first policies, made to obey Warmpath, and a limit on bodies unless one of the second has its own. */
    private ObjectNode steering(List<Manifest> balancing, List<Manifest> limiting) {
        List<JsonNode> balancers = balancing.stream()
                .map(policy -> policy.spec().path("loadBalancer"))
                .distinct()
                .toList();
        if (balancers.size() > 1) {
            throw balancing
                    .get(0)
                    .refusal(
                            "the route's listeners balance in different ways, and one policy cannot keep both. Give each listener an HTTPRoute of its own.");
        }
        ObjectNode balancer = Trees.copy(balancers.isEmpty() ? MissingNode.getInstance() : balancers.get(0));
        String type = balancer.path("type").asText("LeastRequest");
        if (!List.of("LeastRequest", "RoundRobin", "Random", "ConsistentHash", "BackendUtilization")
                        .contains(type)
                || balancer.has("zoneAware")) {
            throw balancing
                    .get(0)
                    .refusal(
                            "Envoy Gateway cannot fall back on this loadBalancer when a header names the endpoint. Give the workers' route a policy with 'type: LeastRequest' and no zoneAware.");
        }
        balancer.put("type", type)
                .putObject("endpointOverride")
                .putArray("extractFrom")
                .addObject()
                .put("header", EnvoyGatewayPolicies.DESTINATION_HEADER);
        ObjectNode spec = Trees.object().set("loadBalancer", balancer);
        if (limitsRoutes()
                && limiting.stream().noneMatch(policy -> policy.spec().has("requestBuffer"))) {
            spec.putObject("requestBuffer").put("mode", "LimitOnly").put("limit", bodyLimit());
        }
        return spec;
    }

    private void addClientPolicy(Manifest gateway) {
        boolean needed = false;
        for (Listener listener : policies.listeners()) {
            if (listener.gateway().equals(gateway)) {
                Optional<Manifest> own = policies.on(Kind.CLIENT_POLICY, listener);
                needed |= own.isEmpty();
                own.ifPresent(policy -> {
                    ObjectNode patch = forClients(policy.spec());
                    if (!patch.isEmpty()) {
                        throw policy.refusal(
                                ONLY_ONE + "keep clients from choosing workers"
                                        + (limitsRoutes() ? "." : ", and take large bodies."),
                                patch);
                    }
                });
            }
        }
        if (needed) {
            String target = "targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: "
                    + YamlText.quoted(gateway.id().name()) + "}]\n";
            plan.share(
                    Kind.CLIENT_POLICY,
                    request.name(gateway.id().namespace(), gateway.id().name()),
                    spec(target
                            + Trees.yaml(forClients(MissingNode.getInstance()))
                            + (request.assumed() ? FOR_LONG_ANSWERS : "")),
                    "removes clients' steering headers, on all of the Gateway's routes");
        }
        if (!limitsRoutes()) {
            plan.warn("Before Envoy Gateway 1.10 a body's limit is a listener's, so all routes of " + gateway
                    + " may buffer " + bodyLimit() + ". If it is that new, give --envoy-version 1.40.");
        }
    }

    /** What a ClientTrafficPolicy with this spec lacks. */
    private ObjectNode forClients(JsonNode spec) {
        ObjectNode lacking = Trees.object();
        List<String> removed = Trees.texts(spec.at("/headers/earlyRequestHeaders/remove"));
        if (!removed.stream()
                .map(name -> name.toLowerCase(Locale.ROOT))
                .toList()
                .containsAll(SteeringHeaders.NAMES)) {
            Stream.concat(removed.stream(), SteeringHeaders.NAMES.stream())
                    .distinct()
                    .forEach(lacking.withArray("/headers/earlyRequestHeaders/remove")::add);
        }
        if (!limitsRoutes() && spec.at("/connection/bufferLimit").isMissingNode()) {
            lacking.putObject("connection").put("bufferLimit", bodyLimit());
            lacking.putObject("http2").put("initialStreamWindowSize", bodyLimit());
        }
        return lacking;
    }

    /** The user's policies on the others must pass the check. */
    private List<Rule> rulesWithoutPolicy(Kind kind, Consumer<Manifest> check) {
        route.rules().forEach(rule -> policies.on(kind, rule).ifPresent(check));
        return route.rules().stream()
                .filter(rule -> policies.on(kind, rule).isEmpty())
                .toList();
    }

    private String targets(List<Rule> rules) {
        String reference = "- {group: gateway.networking.k8s.io, kind: HTTPRoute, name: "
                + YamlText.quoted(route.id().name());

        return "targetRefs:\n"
                + (route.leadsOnlyToWorkers() && rules.equals(route.rules())
                        ? reference + "}\n"
                        : rules.stream()
                                .map(rule -> reference + ", sectionName: " + YamlText.quoted(rule.name()) + "}\n")
                                .collect(joining()));
    }

    private boolean limitsRoutes() {
        return options.envoyVersion().minor() >= FIRST_TO_LIMIT_ROUTES;
    }

    private String bodyLimit() {
        return (options.maxBodyBytes() >> 20) + "Mi";
    }

    private static String spec(String fields) {
        return "spec:\n" + fields.indent(2);
    }
}
