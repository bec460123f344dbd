package io.warmpath.e2e.gateways;

import static io.warmpath.e2e.gateways.Cluster.OTHER_MODEL;
import static io.warmpath.e2e.gateways.Cluster.rule;
import static io.warmpath.e2e.harness.Client.CHAT;
import static io.warmpath.e2e.harness.Eventually.eventually;
import static io.warmpath.e2e.harness.Steering.assertClientsCannotSteer;
import static io.warmpath.e2e.harness.Steering.assertSteers;
import static io.warmpath.e2e.harness.Workers.MODEL;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Certificates;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.EchoWorker;
import io.warmpath.e2e.harness.Jar;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code attach} and {@code envoy-config} on a gateway that Envoy Gateway's real controller configures. */
@Tag("gateways")
@Timeout(300)
class EnvoyGatewayIT {
    private static final String ATTACH = "attach --route=default/llm";
    private static final String CHECK = "check --gateway=http://" + Cluster.GATEWAY_ADDRESS + ":10080";

    private static Cluster cluster;
    private static EnvoyGateway gateway;
    private static Client client;

    @BeforeAll
    @Timeout(400)
    static void start() throws Exception {
        cluster = new Cluster("envoy-gateway");
        gateway = new EnvoyGateway(cluster);
        client = gateway.client;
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
        gateway.awaitPlain();
        eventually(() -> assertThat(client.chat(new Conversation().body()).ok().decision("worker"))
                .isNull());
    }

    private static void awaitSteering(String path, String model, String... headers) throws Exception {
        eventually(() -> assertSteers(client, path, model, headers));
        gateway.assertPoliciesHold();
    }

    private static void policy(String kind, String target, String settings) throws Exception {
        cluster.object(
                "gateway.envoyproxy.io/v1alpha1",
                kind,
                "mine",
                "{targetRefs: [{group: gateway.networking.k8s.io, " + target + "}], " + settings + "}");
    }

    private static String printed() throws Exception {
        return "envoy-config --target=envoy-gateway --gateway=edge" + cluster.chartConfig();
    }

    @ParameterizedTest
    @ValueSource(strings = {"buffered", "duplex"})
    void attachingSteersOneRouteAndRemovingUndoesIt(String mode) throws Exception {
        String attach = ATTACH + " --body-mode=" + mode;
        Jar.Result attached = cluster.applyOutput(attach);
        assertThat(attached.err()).contains("stats for Warmpath (envoy_warmpath_*) are left out");
        assertThat(attached.out()).doesNotContain("bufferLimit");
        awaitSteering(CHAT, MODEL);
        assertThat(cluster.run(CHECK).ok().out())
                .containsPattern("obeyed +ok")
                .containsPattern("large body +ok")
                .containsPattern("client steering +ok");
        assertThat(gateway.clusters()).contains("least_request").doesNotContain("round_robin");
        assertThat(client.post("/site", "{}").ok().decision("worker")).isNull();
        assertThat(EchoWorker.echoOverWebSocket(client, "/v1/realtime?model=chat", "any"))
                .isIn(EchoWorker.names(cluster.workers));
        cluster.assertChangesNothing(attach);

        cluster.remove(attach);
        assertThat(cluster.get("default", "envoyextensionpolicies,backendtrafficpolicies,clienttrafficpolicies")
                        .path("items"))
                .isEmpty();
        gateway.awaitPlain();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theGatewaysRateLimitStaysInForce(boolean byAttach) throws Exception {
        policy(
                "BackendTrafficPolicy",
                "kind: Gateway, name: edge",
                "loadBalancer: {type: Random}, rateLimit: {local: {rules: [{clientSelectors: [{headers: [{name: x-limited, value: '"
                        + byAttach + "'}]}], limit: {requests: 5, unit: Hour}}]}}");
        cluster.applyOutput(byAttach ? ATTACH : printed());
        awaitSteering(CHAT, MODEL);
        List<Integer> statuses = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            statuses.add(client.chat(new Conversation().body(), "x-limited", Boolean.toString(byAttach))
                    .status());
        }
        assertThat(statuses).containsExactly(200, 200, 200, 200, 200, 429, 429, 429);
        assertThat(cluster.run(CHECK).ok().out()).containsPattern("large body +ok");
        if (byAttach) {
            assertThat(gateway.clusters()).containsPattern("(?s)fallback_policy.{0,200}random");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ", sectionName: http"})
    void theUsersClientPolicyMustHoldOurPart(String section) throws Exception {
        policy(
                "ClientTrafficPolicy",
                "kind: Gateway, name: edge" + section,
                "headers: {earlyRequestHeaders: {remove: [x-private]}}");
        String name = "doomed" + section.length();
        try (Deployment doomed = cluster.warmpath("default", name, Cluster.setup(cluster.workers))) {
            String attach = ATTACH + " --service=" + name + " --config=" + doomed.config();
            cluster.followAdvice(attach, "ClientTrafficPolicy default/mine");
            assertThat(cluster.applyOutput(attach).out()).doesNotContain("ClientTrafficPolicy");
            awaitSteering(CHAT, MODEL);
            cluster.run(CHECK).ok();
        }
        assertClientsCannotSteer(client, cluster.workers.get(0).name());
        assertThat(client.post("/site", "{}", "x-private", "1").ok().text()).doesNotContain("x-private");
    }

    @Test
    void whatEnvoyConfigCannotSeeIsWarnedOfAndFoundByTheCheck() throws Exception {
        policy(
                "ClientTrafficPolicy",
                "kind: Gateway, name: edge",
                "clientIPDetection: {xForwardedFor: {numTrustedHops: 1}}");
        policy("BackendTrafficPolicy", "kind: HTTPRoute, name: llm", "timeout: {http: {requestTimeout: 600s}}");
        assertThat(cluster.applyOutput(printed()).err()).contains("yours wins");
        eventually(() -> assertThat(cluster.run(CHECK).out()).contains("Broken: obeyed, large body, client steering."));
    }

    @Test
    void theUsersPoliciesOnTheRouteMustHoldOurParts() throws Exception {
        policy(
                "BackendTrafficPolicy",
                "kind: HTTPRoute, name: llm",
                "timeout: {http: {requestTimeout: 3s}}, retry: {numRetries: 2, retryOn: {triggers: [5xx]}}");
        cluster.followAdvice(ATTACH, "BackendTrafficPolicy default/mine");
        cluster.applyOutput(ATTACH);
        awaitSteering(CHAT, MODEL);
        cluster.run(CHECK).ok();
        client.chat(new Conversation().body(), "x-fail-once", "envoy-gateway").ok();
        assertThat(client.chat(new Conversation().body(), "x-delay-ms", "20000").status())
                .isEqualTo(504);
        cluster.followAdvice(ATTACH + " --remove", "BackendTrafficPolicy default/mine");
        cluster.remove(ATTACH);
        gateway.awaitPlain();
    }

    @Test
    void authorizationAndExtensionsComeFirst() throws Exception {
        policy(
                "EnvoyExtensionPolicy",
                "kind: Gateway, name: edge",
                "lua: [{type: Inline, inline: 'function envoy_on_request(handle) handle:headers():add(\"x-lua\", \"ran\") end'}]");
        policy(
                "SecurityPolicy",
                "kind: HTTPRoute, name: llm",
                "authorization: {defaultAction: Deny, rules: [{action: Allow, principal: {headers: [{name: x-key, values: [k]}]}}]}");
        cluster.followAdvice(ATTACH, "EnvoyProxy default/settings");
        cluster.applyOutput(ATTACH);
        awaitSteering(CHAT, MODEL, "x-key", "k");
        long seen = cluster.warmpath.metrics().sum("warmpath_requests_total");
        assertThat(client.chat(new Conversation().body()).status()).isEqualTo(403);
        assertThat(cluster.warmpath.metrics().sum("warmpath_requests_total")).isEqualTo(seen);
        assertThat(client.chat(new Conversation().body(), "x-key", "k").ok().text())
                .contains("x-lua");
    }

    @Test
    void severalRulesNamespacesAndWarmpathsShareAGateway() throws Exception {
        cluster.route(
                "llm",
                "",
                rule("/docs", "web", ""),
                rule("/v1", "vllm", ""),
                rule(
                        "/team",
                        "vllm",
                        "name: prefixed, filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]"));
        cluster.route("team/llm", "other.test", rule("/v1", "other", ""));
        try (Deployment second = cluster.warmpath("default", "second", Cluster.setup(cluster.others))) {
            String attachSecond = "attach --route=team/llm --service=default/second --config=" + second.config();
            cluster.applyOutput(ATTACH + " --workers-service=vllm");
            cluster.applyOutput(attachSecond);
            awaitSteering(CHAT, OTHER_MODEL, "host", "other.test");
            awaitSteering(CHAT, MODEL);
            awaitSteering("/team" + CHAT, MODEL);
            assertThat(client.post("/docs", "{}").ok().decision("worker")).isNull();
            cluster.remove(attachSecond);
            eventually(() -> assertThat(client.chat(new Conversation(OTHER_MODEL).body(), "host", "other.test")
                            .ok()
                            .decision("worker"))
                    .isNull());
            eventually(() -> cluster.run(CHECK).ok());
        }
    }

    @Test
    void mutualTlsWorksOnceTheGatewayHasACertificate() throws Exception {
        Path files = new Certificates("mutual.default.svc.cluster.local").issue();
        cluster.api.kubectl(
                "create", "secret", "generic", "mutual-client", "--type=kubernetes.io/tls", "--from-file=" + files);
        try (Deployment mutual = cluster.warmpath(
                "default",
                "mutual",
                Cluster.setup(cluster.workers)
                        .server(
                                "bind: 0.0.0.0, tls: {cert: '%1$s/tls.crt', key: '%1$s/tls.key', client_ca: '%1$s/ca.crt'}"
                                        .formatted(files)))) {
            String attach = ATTACH + " --service=mutual --config=" + mutual.config();
            cluster.followAdvice(attach, "EnvoyProxy default/settings");
            cluster.applyOutput(attach);
            awaitSteering(CHAT, MODEL);
            assertThat(client.post("/grpc.health.v1.Health/Check", "", "x-warmpath-never", "a")
                            .status())
                    .isEqualTo(404);
        }
    }
}
