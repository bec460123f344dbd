package io.warmpath.gateway.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.CannotAttachException;
import io.warmpath.gateway.EnvoyVersion;
import io.warmpath.gateway.FilterOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What is decided from the objects alone. The profile {@code gateways} tries the results on the real controllers. */
class RouteAttacherTest {
    private static final ObjectName ROUTE = new ObjectName("team", "llm");
    private static final WarmpathService WARMPATH =
            new WarmpathService(new ObjectName("team", "warmpath"), 9002, WarmpathService.Tls.NONE, null, false, false);
    private static final String WORKERS = "{matches: [{path: {value: /v1}}], backendRefs: [{name: vllm, port: 8000}]}";
    private static final String ON_ROUTE = "targetRefs: [{kind: HTTPRoute, name: llm}]";

    @TempDir
    Path folder;

    private static String object(Kind kind, String name, String spec) {
        return "---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, labels: {tier: 1}}\nspec: %s\n"
                .formatted(kind.apiVersion, kind.label, name, spec);
    }

    private static String gateway(String className, String rules) {
        return object(Kind.GATEWAY_CLASS, "eg", "{controllerName: gateway.envoyproxy.io/gatewayclass-controller}")
                + object(
                        Kind.GATEWAY,
                        "edge",
                        "{gatewayClassName: " + className + ", listeners: [{name: http, protocol: HTTP}]}")
                + object(Kind.HTTP_ROUTE, "llm", "{parentRefs: [{name: edge}], rules: [" + rules + "]}");
    }

    private Attachment attach(String objects, int envoyMinor) throws IOException {
        Files.writeString(folder.resolve("all.YAML"), objects);
        FilterOptions options = FilterOptions.of(new EnvoyVersion(envoyMinor), 32 << 20, Duration.ofMillis(500));
        return new RouteAttacher(ManifestFiles.read(folder, "team"), null, ROUTE).attach(null, WARMPATH, options);
    }

    static Stream<Arguments> refusals() {
        String istio = gateway("istio", WORKERS);
        String envoyGateway = gateway("eg", WORKERS);
        return Stream.of(
                Arguments.of("", "no HTTPRoute or VirtualService team/llm"),
                Arguments.of(gateway("nginx", WORKERS), "GatewayClass nginx: it is not in"),
                Arguments.of(gateway("istio", WORKERS + ", " + WORKERS.replace("vllm", "web")), "--workers-service"),
                Arguments.of(
                        gateway("istio", "{backendRefs: [{name: vllm, port: 1}, {name: vllm, port: 2}]}"),
                        "HTTPRoute team/llm: rule 1 splits"),
                Arguments.of(
                        gateway("istio", WORKERS.replace("{matches", "{name: main, matches"))
                                + object(
                                        Kind.HTTP_ROUTE, "site", "{parentRefs: [{name: edge}], rules: [{name: main}]}"),
                        "HTTPRoute team/site: its rule 'main' has the name"),
                Arguments.of(
                        istio
                                + object(
                                        Kind.DESTINATION_RULE,
                                        "zones",
                                        "{host: '*.local', trafficPolicy: {portLevelSettings: [{port: {number: 8000}, loadBalancer: {localityLbSetting: {distribute: []}}}]}}"),
                        "DestinationRule team/zones: Envoy rejects"),
                Arguments.of(
                        istio + object(Kind.SERVICE, "vllm", "{trafficDistribution: PreferClose}"),
                        "Service team/vllm: it has a trafficDistribution"),
                Arguments.of(istio + object(Kind.ENVOY_FILTER, "warmpath.team.llm.edge", "{}"), "would overwrite"),
                Arguments.of(istio + object(Kind.GATEWAY, "edge", "{}"), "Gateway team/edge: it comes twice"),
                Arguments.of(istio + "name: {{ .Values.name }\n", "helm template"),
                Arguments.of(istio + "loop: &loop [*loop]\n", "aliases expanded"),
                Arguments.of(
                        envoyGateway
                                + object(
                                        Kind.BACKEND_POLICY,
                                        "mine",
                                        "{targetSelectors: [{kind: HTTPRoute, matchExpressions: [{key: tier, operator: In, values: ['1']}]}]}"),
                        "BackendTrafficPolicy team/mine: Envoy Gateway takes only one"),
                Arguments.of(
                        envoyGateway
                                + object(
                                        Kind.EXTENSION_POLICY,
                                        "mine",
                                        "{" + ON_ROUTE + ", extProc: [{backendRefs: [{name: guard}]}]}"),
                        "\"extProc\":[{\"backendRefs\":[{\"name\":\"guard\"}]},{"),
                Arguments.of(
                        envoyGateway
                                + object(
                                        Kind.EXTENSION_POLICY,
                                        "wide",
                                        "{targetRef: {kind: Gateway, name: edge}, extProc: [{}]}"),
                        "EnvoyExtensionPolicy team/wide: a policy on the route would replace"),
                Arguments.of(
                        envoyGateway + object(Kind.SECURITY_POLICY, "keys", "{" + ON_ROUTE + ", authorization: {}}"),
                        "before the authorization of SecurityPolicy team/keys"));
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void aRefusalNamesItsObjectAndCause(String objects, String message) {
        assertThatThrownBy(() -> attach(objects, 40))
                .isInstanceOf(CannotAttachException.class)
                .hasMessageContaining(message);
    }

    @Test
    void filesGiveTheSameHoweverTheyWereSaved() throws IOException {
        String plain = gateway("istio", WORKERS);
        Attachment expected = attach(plain, 40);
        Files.writeString(Files.createDirectory(folder.resolve(".github")).resolve("broken.yaml"), "{");
        Files.writeString(folder.resolve("values.yml"), "- not\n- an object\n");
        assertThat(attach("\uFEFF" + plain.replace("\n", "\r\n\r\n") + "---\n", 40))
                .isEqualTo(expected);
        assertThat(attach(
                        plain.replace(
                                        "{name: edge, labels",
                                        "{<<: &shared {name: edge, creationTimestamp: 2026-01-01T00:00:00Z}, labels")
                                .replace("parentRefs: [{name: edge}]", "x: &edge {name: edge}, parentRefs: [*edge]"),
                        40))
                .isEqualTo(expected);
    }

    @Test
    void itsOwnOutputAmongTheFilesChangesNothing() throws IOException {
        String objects = gateway("eg", WORKERS + ", {filters: [{type: RequestRedirect}]}");
        Attachment first = attach(objects, 40);
        assertThat(first.text()).contains("sectionName: 'team-llm-0'", "name: \"team-llm-0\"");
        Files.writeString(folder.resolve("warmpath.yaml"), first.text());
        assertThat(attach(objects, 40)).isEqualTo(first);
        assertThat(new RouteAttacher(ManifestFiles.read(folder, "team"), null, ROUTE)
                        .remove(WARMPATH.id())
                        .changes())
                .hasSize(3);
    }

    @Test
    void theClosestDestinationRuleGivesTheFallback() throws IOException {
        String wide = object(
                Kind.DESTINATION_RULE,
                "wide",
                "{host: '*.cluster.local', trafficPolicy: {loadBalancer: {simple: RANDOM}}}");
        String exact = object(
                Kind.DESTINATION_RULE,
                "exact",
                "{host: vllm, trafficPolicy: {loadBalancer: {consistentHash: {maglev: {tableSize: 101}}}}}");
        assertThat(attach(gateway("istio", WORKERS), 40).text()).contains("policies.least_request");
        assertThat(attach(gateway("istio", WORKERS) + wide, 40).text()).contains("policies.random");
        assertThat(attach(gateway("istio", WORKERS) + wide + exact, 40).text())
                .contains("table_size: 101")
                .doesNotContain("random");
        assertThat(attach(gateway("istio", WORKERS) + wide + exact.replace("{host", "{exportTo: [other], host"), 40)
                        .text())
                .contains("policies.random");
    }

    @Test
    void olderGatewaysGetWhatTheyCanTakeAndAreToldTheRest() throws IOException {
        Attachment istio = attach(gateway("istio", WORKERS), 37);
        assertThat(istio.text()).doesNotContain("access_loggers.stats");
        assertThat(istio.warnings()).anyMatch(warning -> warning.contains("are left out"));
        Attachment envoyGateway = attach(gateway("eg", WORKERS), 36);
        assertThat(envoyGateway.text()).contains("bufferLimit").doesNotContain("requestBuffer");
        assertThat(envoyGateway.warnings()).anyMatch(warning -> warning.contains("all routes"));
    }

    @Test
    void flagsDescribeRulesByNameOrIndex() {
        FilterOptions options = FilterOptions.of(EnvoyVersion.OLDEST, 32 << 20, Duration.ofMillis(500));
        String printed = new AssumedRoute(
                        new ObjectName("infra", "edge"), ROUTE, List.of("2", "chat"), List.of(), WARMPATH, options)
                .istio("vllm")
                .text();
        assertThat(printed)
                .contains("namespace: 'infra'", "{name: 'team.llm.2'}", "{name: 'chat'}")
                .doesNotContain("team.llm.0");
    }
}
