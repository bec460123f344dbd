package io.warmpath.e2e.gateways;

import static io.warmpath.e2e.gateways.Cluster.OTHER_MODEL;
import static io.warmpath.e2e.gateways.Cluster.rule;
import static io.warmpath.e2e.harness.Client.CHAT;
import static io.warmpath.e2e.harness.Eventually.eventually;
import static io.warmpath.e2e.harness.Steering.assertClientsCannotSteer;
import static io.warmpath.e2e.harness.Steering.assertSteers;
import static io.warmpath.e2e.harness.Workers.MODEL;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.net.InetAddresses;
import io.warmpath.e2e.harness.Certificates;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.EchoWorker;
import io.warmpath.e2e.harness.Gateways;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Tool;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code attach} and {@code envoy-config} on gateways that a real istiod configures. */
@Tag("gateways")
@Timeout(300)
class IstioIT {
    private static final String NETWORKING = "networking.istio.io/v1";
    private static final String ATTACH = "attach --route=default/llm";
    private static final String CHECK =
            "check --gateway=http://" + Cluster.GATEWAY_ADDRESS + " --admin=127.0.0.1:" + Istio.ADMIN_PORT;
    private static final String WORKERS = "vllm.default.svc.cluster.local";
    private static final String[] OTHER_HOST = {"host", "other.test"};

    private static Cluster cluster;
    private static Istio istio;
    private static Client client;

    @BeforeAll
    @Timeout(400)
    static void start() throws Exception {
        cluster = new Cluster("pilot-discovery", "pilot-agent");
        istio = new Istio(cluster);
        client = istio.client;
    }

    @AfterAll
    static void stop() throws Exception {
        if (cluster != null) {
            cluster.close();
        }
    }

    @BeforeEach
    void reset() throws Exception {
        cluster.reset();
        eventually(() -> {
            assertThat(istio.listener().toString() + istio.routes() + istio.cluster(WORKERS))
                    .contains("default.site.0")
                    .doesNotContain("warmpath", "ext_proc", "rbac.v3.RBAC", "override_host", "outlier_detection");
            assertThat(client.chat(new Conversation().body()).ok().decision("worker"))
                    .isNull();
        });
    }

    private static void awaitSteering(String path, String model, String... headers) throws Exception {
        eventually(() -> assertSteers(client, path, model, headers));
    }

    private static String printed(String target) throws Exception {
        return "envoy-config --gateway=edge --envoy-version=1.39" + cluster.chartConfig() + " --target=" + target;
    }

    private static String of(Deployment warmpath) {
        return " --config=" + warmpath.config();
    }

    @Test
    void attachingSteersOneRouteAndRemovingRestoresEnvoysConfiguration() throws Exception {
        List<JsonNode> before = List.of(istio.listener(), istio.routes(), istio.cluster(WORKERS));
        Jar.Result attached = cluster.applyOutput(ATTACH);
        awaitSteering(CHAT, MODEL);
        assertThat(cluster.run(CHECK).ok().out()).doesNotContain("not tested", "FAULT", "warn");
        assertThat(client.post("/site", "{}").ok().decision("worker")).isNull();
        assertThat(istio.listener().path("per_connection_buffer_limit_bytes"))
                .isEqualTo(before.get(0).path("per_connection_buffer_limit_bytes"));
        assertThat(istio.listener().findPath("http2_protocol_options"))
                .isEqualTo(before.get(0).findPath("http2_protocol_options"));
        assertThat(EchoWorker.echoOverWebSocket(client, "/v1/realtime?model=chat", "any"))
                .isIn(EchoWorker.names(cluster.workers));

        assertThat(cluster.run(ATTACH).ok().out()).isEqualTo(attached.out());
        cluster.assertChangesNothing(ATTACH);
        cluster.remove(ATTACH);
        eventually(() -> assertThat(List.of(istio.listener(), istio.routes(), istio.cluster(WORKERS)))
                .isEqualTo(before));
        assertThat(cluster.get("default", "envoyfilters").path("items")).isEmpty();
    }

    @Test
    void shadowModeKeepsTheBalancerAndCompares() throws Exception {
        try (Deployment shadow = cluster.warmpath(
                "default", "shadow", Cluster.setup(cluster.workers).routing("shadow: true"))) {
            shadow.awaitUsable(EchoWorker.names(cluster.workers));
            assertThat(istio.cluster(WORKERS).path("lb_policy").asText()).isEqualTo("LEAST_REQUEST");
            cluster.applyOutput(ATTACH + " --service=shadow" + of(shadow));
            eventually(() -> assertThat(cluster.run(CHECK).ok().out()).containsPattern("obeyed +not tested"));
            assertThat(istio.cluster(WORKERS).findPath("fallback_policy").toString())
                    .contains("least_request");
            String body = new Conversation().body();
            Set<String> reached = new HashSet<>();
            for (int i = 0; i < 20; i++) {
                reached.add(client.chat(body).ok().worker());
            }
            assertThat(reached).hasSizeGreaterThan(1);
            assertThat(shadow.metrics().sum("warmpath_shadow_prompt_tokens_total"))
                    .isGreaterThan(20 * 300);

            shadow.server().close();
            assertClientsCannotSteer(client, cluster.workers.get(0).name());
        }
    }

    @Test
    void authorizationRetriesAndTimeoutsStayTheUsers() throws Exception {
        cluster.route("llm", "", rule("/v1", "vllm", "timeouts: {request: 3s}, retry: {codes: [503], attempts: 2}"));
        cluster.object(
                "security.istio.io/v1",
                "AuthorizationPolicy",
                "keys",
                "{targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}], rules: [{when: [{key: 'request.headers[x-key]', values: [k]}]}]}");
        cluster.applyOutput(ATTACH);
        awaitSteering(CHAT, MODEL, "x-key", "k");
        long seen = cluster.warmpath.metrics().sum("warmpath_requests_total");
        assertThat(client.chat(new Conversation().body()).status()).isEqualTo(403);
        assertThat(cluster.warmpath.metrics().sum("warmpath_requests_total")).isEqualTo(seen);
        client.chat(new Conversation().body(), "x-key", "k", "x-fail-once", "istio")
                .ok();
        assertThat(client.chat(new Conversation().body(), "x-key", "k", "x-delay-ms", "20000")
                        .status())
                .isEqualTo(504);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void twoWarmpathsServeTheirOwnModelsAndEachRequestCountsOnce(boolean byAttach) throws Exception {
        String name = "second-" + byAttach;
        cluster.route("team/llm", "other.test", rule("/v1", "other", ""));
        try (Deployment second = cluster.warmpath("team", name, Cluster.setup(cluster.others))) {
            String attachSecond = "attach --route=team/llm --service=" + name + of(second);
            cluster.applyOutput(byAttach ? ATTACH : printed("istio --workers-service=vllm"));
            cluster.applyOutput(
                    byAttach
                            ? attachSecond
                            : "envoy-config --target=istio --envoy-version=1.39 --gateway=default/edge --namespace=team --workers-service=other --service="
                                    + name + cluster.chartConfig());
            awaitSteering(CHAT, OTHER_MODEL, OTHER_HOST);
            awaitSteering(CHAT, MODEL);
            eventually(() -> {
                long before = istio.stats().sum("envoy_warmpath_requests");
                assertSteers(client, CHAT, MODEL);
                assertThat(istio.stats().sum("envoy_warmpath_requests") - before)
                        .isEqualTo(12);
            });
            cluster.remove(attachSecond);
            eventually(() -> assertThat(client.chat(new Conversation(OTHER_MODEL).body(), OTHER_HOST)
                            .ok()
                            .decision("worker"))
                    .isNull());
            eventually(() -> cluster.run(CHECK).ok());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void oneWarmpathServesTwoPools(boolean areInferencePools) throws Exception {
        String name = "pools-" + areInferencePools;
        cluster.service("default", "half", "{name: http, port: 8000}");
        List<EchoWorker> halves = List.of(
                new EchoWorker(MODEL, address(areInferencePools ? 61 : 63)),
                new EchoWorker(MODEL, address(areInferencePools ? 62 : 64)));
        cluster.api.kubectl("delete", "pod", "--selector=app=half", "--force");
        for (EchoWorker worker : halves) {
            cluster.pod(
                    "default",
                    "half-" + halves.indexOf(cluster.keep(worker)),
                    worker.address().getAddress().getHostAddress(),
                    "{app: half}",
                    8000);
        }
        if (areInferencePools) {
            routeToPool("llm", "", "vllm");
            routeToPool("canary", "other.test", "half");
        } else {
            cluster.route("canary", "other.test", rule("/v1", "half", ""));
        }
        String pools = "pools: {main: {workers: " + EchoWorker.list(cluster.workers) + "}, canary: {workers: "
                + EchoWorker.list(halves) + "}}\n";
        try (Deployment both = cluster.warmpath("default", name, new Deployment.Setup(pools).server("bind: 0.0.0.0"))) {
            assertThat(cluster.run(ATTACH + " --service=" + name + of(both)).err())
                    .contains("--pool: expected one of");
            cluster.applyOutput(ATTACH + " --pool=main --service=" + name + of(both));
            cluster.applyOutput("attach --route=default/canary --pool=canary --service=" + name + of(both));
            awaitSteering(CHAT, MODEL);
            awaitSteering(CHAT, MODEL, OTHER_HOST);
            assertThat(client.chat(new Conversation().body(), OTHER_HOST).worker())
                    .isIn(EchoWorker.names(halves));
        }
    }

    private static InetSocketAddress address(int host) {
        return new InetSocketAddress(InetAddresses.forString("192.0.2." + host), 8000);
    }

    /** The pool's picker has no pods. */
    private static void routeToPool(String name, String hostnames, String app) throws Exception {
        cluster.service("default", "absent", "{name: grpc, port: 9002}");
        cluster.object(
                "inference.networking.k8s.io/v1",
                "InferencePool",
                name,
                "{selector: {matchLabels: {app: " + app
                        + "}}, targetPorts: [{number: 8000}], endpointPickerRef: {name: absent, port: {number: 9002}}}");
        cluster.route(
                name,
                hostnames,
                "{matches: [{path: {value: /v1}}], backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: "
                        + name + "}]}");
    }

    @Test
    void anInferencePoolGetsWarmpathAsItsPickerAndItsOwnBack() throws Exception {
        routeToPool("llm", "", "vllm");
        JsonNode before = cluster.get("default", "inferencepools.inference.networking.k8s.io", "llm")
                .path("spec");
        cluster.applyOutput(ATTACH);
        awaitSteering(CHAT, MODEL);
        assertThat(cluster.run(CHECK).ok().out()).doesNotContain("not tested");
        assertThat(EchoWorker.echoOverWebSocket(client, "/v1/realtime?model=chat", "any"))
                .isIn(EchoWorker.names(cluster.workers));
        cluster.assertChangesNothing(ATTACH);

        cluster.followAdvice(ATTACH + " --remove", "InferencePool default/llm");
        cluster.remove(ATTACH);
        assertThat(cluster.get("default", "inferencepools.inference.networking.k8s.io", "llm")
                        .path("spec"))
                .isEqualTo(before);
        assertThat(cluster.get("default", "envoyfilters").path("items")).isEmpty();
    }

    @Test
    void aPrintedInferencePoolLeavesTheUsersRouteAlone() throws Exception {
        cluster.route("llm", "llm.test", rule("/v1", "vllm", ""), rule("/health", "vllm", ""));
        JsonNode own = cluster.get("default", "httproute", "llm").path("spec");
        cluster.applyOutput(printed("inference-pool --hostname=other.test"));
        awaitSteering(CHAT, MODEL, OTHER_HOST);
        assertThat(cluster.get("default", "httproute", "llm").path("spec")).isEqualTo(own);
        assertThat(client.get("/v1/models", "host", "www.test").status()).isEqualTo(404);
        assertThat(istio.cluster("warmpath-llm-ip").findPath("idle_timeout").asText())
                .isEqualTo("4s");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void namedAndLaterRulesAndPrefixesAreSteered(boolean byAttach) throws Exception {
        cluster.route(
                "llm",
                "",
                rule("/docs", "web", ""),
                rule("/v1/chat", "vllm", ""),
                rule(
                        "/team",
                        "vllm",
                        "name: prefixed, filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]"));
        cluster.applyOutput((byAttach ? ATTACH : printed("istio --rules=1,prefixed")) + " --workers-service=vllm");
        awaitSteering(CHAT, MODEL);
        awaitSteering("/team" + CHAT, MODEL);
        assertThat(client.post("/docs", "{}").ok().decision("worker")).isNull();
        if (byAttach) {
            assertThat(cluster.run("check --gateway=" + Cluster.GATEWAY_ADDRESS + "/team")
                            .ok()
                            .out())
                    .containsPattern("unguarded paths +warn");
            cluster.applyOutput(ATTACH + " --workers-service=vllm --close-unguarded-paths");
            eventually(() ->
                    assertThat(client.post("/team/invocations", "{}").status()).isEqualTo(403));
            awaitSteering("/team" + CHAT, MODEL);
        }
    }

    @Test
    void aClassicVirtualServiceIsSteered() throws Exception {
        cluster.api.kubectl("delete", "httproute", "llm");
        cluster.apply(
                "{apiVersion: apps/v1, kind: Deployment, metadata: {name: ingress}, spec: {selector: {matchLabels: {istio: ingress}}, template: {metadata: {labels: {istio: ingress}}, spec: {containers: [{name: main, image: none}]}}}}");
        cluster.pod("default", "ingress", "192.0.2.3", "{istio: ingress}", 8081);
        cluster.object(
                NETWORKING,
                "Gateway",
                "team/classic",
                "{selector: {istio: ingress}, servers: [{hosts: ['*/classic.test'], port: {number: 8081, name: http, protocol: HTTP}}]}");
        cluster.object(NETWORKING, "VirtualService", "llm", """
                {hosts: [classic.test], gateways: [team/classic], http: [
                  {match: [{name: chat, uri: {prefix: /v1/chat}}, {uri: {prefix: /v1/models}}], route: [{destination: {host: vllm}}]},
                  {route: [{destination: {host: web, port: {number: 8000}}}]}]}
                """);
        Client classic = new Client(new InetSocketAddress(InetAddresses.forString("192.0.2.3"), 8081));
        String[] host = {"host", "classic.test"};
        String attach = ATTACH + " --workers-service=vllm";
        try (Tool unused = istio.secondProxy("ingress", "router", Jar.scratchFolder())) {
            Jar.Result attached = cluster.applyOutput(attach);
            eventually(() -> assertSteers(classic, CHAT, MODEL, host));
            assertThat(classic.post("/docs", "{}", host).ok().decision("worker"))
                    .isNull();
            assertThat(Gateways.documents(cluster.run(attach).ok().out()))
                    .isEqualTo(Gateways.documents(attached.out()));
            cluster.remove(attach);
            eventually(() -> assertThat(
                            classic.chat(new Conversation().body(), host).ok().decision("worker"))
                    .isNull());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNamespaceWideDestinationRuleStaysInForce(boolean byAttach) throws Exception {
        cluster.object(
                NETWORKING,
                "DestinationRule",
                "wide",
                "{host: '*.default.svc.cluster.local', trafficPolicy: {outlierDetection: {consecutive5xxErrors: 5}, connectionPool: {tcp: {maxConnections: 5000}}}}");
        cluster.applyOutput(byAttach ? ATTACH : printed("istio --workers-service=vllm"));
        istio.restartGateway();
        awaitSteering(CHAT, MODEL);
        assertThat(istio.cluster(WORKERS).has("outlier_detection")).isTrue();
        assertThat(istio.cluster(WORKERS).findPath("max_connections").asInt()).isEqualTo(5000);
    }

    @Test
    void theUsersBalancerTakesOverWhenWarmpathIsDown() throws Exception {
        cluster.object(
                NETWORKING,
                "DestinationRule",
                "sticky",
                "{host: vllm, trafficPolicy: {loadBalancer: {consistentHash: {httpHeaderName: x-user}}}}");
        eventually(() ->
                assertThat(istio.cluster(WORKERS).path("lb_policy").asText()).isEqualTo("RING_HASH"));
        eventually(() -> assertThat(homesOfUsers()).isEqualTo(homesOfUsers()));
        List<String> homes = homesOfUsers();
        try (Deployment doomed = cluster.warmpath("default", "doomed", Cluster.setup(cluster.workers))) {
            cluster.applyOutput(ATTACH + " --service=doomed" + of(doomed));
            awaitSteering(CHAT, MODEL, "x-user", "1");
        }
        assertThat(homesOfUsers()).isEqualTo(homes);
    }

    private static List<String> homesOfUsers() throws Exception {
        List<String> homes = new ArrayList<>();
        for (int user = 0; user < 12; user++) {
            homes.add(client.chat(new Conversation().body(), "x-user", "user " + user)
                    .ok()
                    .worker());
        }
        return homes;
    }

    @Test
    void localityFailoverIsRefusedAndTheAdviceWorks() throws Exception {
        String rule =
                "{host: vllm, trafficPolicy: {outlierDetection: {consecutive5xxErrors: 5}, loadBalancer: {warmup: {duration: 1m30s}, localityLbSetting: {%s}}}}";
        cluster.object(
                NETWORKING,
                "DestinationRule",
                "zones",
                rule.formatted("failoverPriority: [topology.kubernetes.io/zone]"));
        Jar.Result refused = cluster.run(ATTACH);
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err()).contains("DestinationRule default/zones", "failoverPriority");
        assertThat(cluster.run(printed("istio --workers-service=vllm")).err()).contains("weighs their localities");

        cluster.object(NETWORKING, "DestinationRule", "zones", rule.formatted(""));
        cluster.applyOutput(ATTACH);
        istio.restartGateway();
        awaitSteering(CHAT, MODEL);
        assertThat(istio.cluster(WORKERS)
                        .findPath("fallback_policy")
                        .findPath("slow_start_window")
                        .asText())
                .isEqualTo("90s");
    }

    @Test
    void mutualTlsWorksAsPrinted() throws Exception {
        Path files = new Certificates().issue();
        cluster.api.kubectl("create", "secret", "generic", "mutual-client", "--from-file=" + files);
        try (Deployment mutual = cluster.warmpath(
                "default",
                "mutual",
                Cluster.setup(cluster.workers)
                        .server(
                                "bind: 0.0.0.0, tls: {cert: '%1$s/tls.crt', key: '%1$s/tls.key', client_ca: '%1$s/ca.crt'}"
                                        .formatted(files)))) {
            cluster.applyOutput(ATTACH + " --service=mutual" + of(mutual));
            awaitSteering(CHAT, MODEL);
            istio.restartGateway();
            awaitSteering(CHAT, MODEL);
            cluster.remove(ATTACH);
            assertThat(cluster.get(
                                    "default",
                                    "roles,rolebindings,destinationrules",
                                    "--selector=app.kubernetes.io/managed-by=warmpath")
                            .path("items"))
                    .isEmpty();
        }
    }

    @Test
    void aStrictMeshIsRefusedUntilWarmpathHasItsCertificate() throws Exception {
        EchoWorker worker = cluster.keep(new EchoWorker(MODEL));
        cluster.pod("default", "meshed", "192.0.2.51", "{app: meshed, security.istio.io/tlsMode: istio}", 8000);
        cluster.service("default", "meshed", "{name: http, port: 8000}");
        cluster.object(
                NETWORKING,
                "Sidecar",
                "meshed",
                "{workloadSelector: {labels: {app: meshed}}, egress: [{hosts: ['~/*']}], ingress: [{port: {name: http, number: 8000, protocol: HTTP}, bind: 192.0.2.51, captureMode: NONE, defaultEndpoint: '"
                        + worker.name() + "'}]}");
        cluster.object("security.istio.io/v1", "PeerAuthentication", "istio-system/strict", "{mtls: {mode: STRICT}}");
        cluster.route("llm", "", rule("/v1", "meshed", ""));
        Path certificates = Jar.scratchFolder();
        try (Tool unused = istio.secondProxy("meshed", "sidecar", certificates)) {
            eventually(
                    () -> assertThat(client.chat(new Conversation().body()).ok().worker())
                            .isEqualTo(worker.name()));
            Jar.Result refused = cluster.run(ATTACH);
            assertThat(refused.status()).isEqualTo(2);
            assertThat(refused.err()).contains("PeerAuthentication istio-system/strict", "worker_tls");

            String settings = EchoWorker.settings(List.of(worker)).replace(worker.name(), "192.0.2.51:8000")
                    + "worker_tls: {ca: '%1$s/root-cert.pem', cert: '%1$s/cert-chain.pem', key: '%1$s/key.pem'}\n"
                            .formatted(certificates);
            try (Deployment inMesh =
                    cluster.warmpath("default", "in-mesh", new Deployment.Setup(settings).server("bind: 0.0.0.0"))) {
                cluster.applyOutput(ATTACH + " --service=in-mesh" + of(inMesh));
                eventually(() -> assertThat(cluster.run(CHECK).ok().out()).doesNotContain("not tested"));
            }
        }
    }

    @Test
    void manifestsGiveTheSameAsTheCluster() throws Exception {
        cluster.object(
                NETWORKING,
                "DestinationRule",
                "random",
                "{host: vllm, trafficPolicy: {loadBalancer: {simple: RANDOM}}}");
        Path folder = Jar.scratchFolder();
        Files.writeString(
                folder.resolve("all.yaml"),
                cluster.api.kubectl(
                        "get",
                        "gateways.gateway.networking.k8s.io,httproutes,services,configmaps,destinationrules",
                        "--all-namespaces",
                        "--output=yaml"));
        assertThat(Jar.run("attach", "--route=default/llm", "--manifests=" + folder)
                        .ok()
                        .out())
                .contains("policies.random")
                .isEqualTo(cluster.run(ATTACH).ok().out());
    }

    @Test
    void aUserWhoMayOnlyReadCanRunItAndOneWhoMayNotIsTold() throws Exception {
        cluster.api.kubectl("create", "serviceaccount", "reader");
        Map<String, String> reader = Map.of(
                "KUBECONFIG",
                cluster.api
                        .kubeconfig(
                                cluster.api.kubectl("create", "token", "reader").strip(), "default")
                        .toString());
        assertThat(Jar.run(reader, ATTACH.split(" ")).err())
                .startsWith("warmpath: cannot read httproutes")
                .contains("forbidden");
        cluster.apply(
                "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}, rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get, list]}]}");
        cluster.api.kubectl(
                "create", "clusterrolebinding", "reader", "--clusterrole=reader", "--serviceaccount=default:reader");
        eventually(
                () -> assertThat(Jar.run(reader, ATTACH.split(" ")).ok().out()).contains("EnvoyFilter"));
    }
}
