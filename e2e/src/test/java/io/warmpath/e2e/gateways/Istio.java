package io.warmpath.e2e.gateways;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.net.InetAddresses;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Grpc;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Metrics;
import io.warmpath.e2e.harness.Tool;
import io.warmpath.testing.Assets;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;

/** Real istiod, and the Gateway {@code edge}, whose Envoy runs under Istio's own agent. */
final class Istio {
    static final int ADMIN_PORT = 15_000;

    private static final Path SOURCES = Assets.cluster("istio");
    private static final int READY_PORT = 15_021;

    final Client client = new Client(new InetSocketAddress(InetAddresses.forString(Cluster.GATEWAY_ADDRESS), 80));
    private final Client admin = new Client(Loopback.at(ADMIN_PORT));
    private final Cluster cluster;
    private final String rootCertificate;
    private Tool gateway;

    Istio(Cluster cluster) throws Exception {
        this.cluster = cluster;
        cluster.api.kubectl("create", "namespace", "istio-system");
        // Plain Envoy lacks Istio's filters for telemetry, metadata exchange and ALPN.
        cluster.apply(cluster.api.helm(
                "template",
                "istiod",
                SOURCES.resolve("manifests/charts/istio-control/istio-discovery")
                        .toString(),
                "--namespace=istio-system",
                "--set=telemetry.enabled=false",
                "--show-only=templates/configmap.yaml",
                "--show-only=templates/istiod-injector-configmap.yaml"));
        // A released chart has its version here.
        cluster.api.kubectl(
                "label",
                "--overwrite",
                "--namespace=istio-system",
                "configmap",
                "istio",
                "app.kubernetes.io/version=1.31.0");
        ProcessBuilder istiod = Tool.command(
                        "pilot-discovery", "discovery", "--kubeconfig=" + cluster.api.adminKubeconfig())
                .directory(Jar.scratchFolder().toFile());
        istiod.environment()
                .putAll(Map.of(
                        "POD_NAMESPACE",
                        "istio-system",
                        "POD_NAME",
                        "istiod",
                        "ISTIOD_CUSTOM_HOST",
                        "localhost",
                        "PILOT_ENABLE_METADATA_EXCHANGE",
                        "false",
                        "PILOT_ENABLE_ALPN_FILTER",
                        "false",
                        "ENABLE_GATEWAY_API_INFERENCE_EXTENSION",
                        "true",
                        "VALIDATION_WEBHOOK_CONFIG_NAME",
                        "",
                        "INJECTION_WEBHOOK_CONFIG_NAME",
                        ""));
        cluster.start("istiod", istiod);
        eventually(() -> cluster.get("default", "configmap", "istio-ca-root-cert"));
        eventually(() -> new Client(Loopback.at(8080)).get("/ready").ok());
        rootCertificate = cluster.get("default", "configmap", "istio-ca-root-cert")
                .at("/data/root-cert.pem")
                .asText();
        cluster.apply("""
                apiVersion: admissionregistration.k8s.io/v1
                kind: ValidatingWebhookConfiguration
                metadata: {name: istio}
                webhooks:
                - name: validation.istio.io
                  admissionReviewVersions: [v1]
                  sideEffects: None
                  rules: [{apiGroups: [networking.istio.io, security.istio.io], apiVersions: ['*'], resources: ['*'], operations: [CREATE, UPDATE]}]
                  clientConfig: {url: 'https://localhost:15017/validate', caBundle: %s}
                """.formatted(Base64.getEncoder().encodeToString(rootCertificate.getBytes(UTF_8))));
        cluster.gateway("istio");
        eventually(() -> cluster.get("default", "deployment", "edge-istio"));
        cluster.pod(
                "default",
                "edge",
                Cluster.GATEWAY_ADDRESS,
                cluster.get("default", "deployment", "edge-istio")
                        .at("/spec/template/metadata/labels")
                        .toString(),
                80);
        restartGateway();
    }

    /** A new Envoy has no earlier configuration to keep when it rejects one. */
    void restartGateway() throws Exception {
        if (gateway != null) {
            gateway.close();
            eventually(() -> assertThat(Grpc.isListening(admin.address())).isFalse());
        }
        gateway = agent("edge", "router", "proxyStatsMatcher: {inclusionPrefixes: [warmpath]}", Map.of());
        eventually(
                () -> new Client(Loopback.at(READY_PORT)).get("/healthz/ready").ok());
    }

    /** A {@code router} or a {@code sidecar}. Nothing redirects traffic, so that binds what a Sidecar resource names. */
    Tool secondProxy(String pod, String role, Path certificates) throws Exception {
        return agent(
                pod,
                role,
                "proxyAdminPort: 16000, statusPort: 16020",
                Map.of(
                        "ISTIO_META_INTERCEPTION_MODE",
                        "NONE",
                        "ENVOY_STATUS_PORT",
                        "16021",
                        "ENVOY_PROMETHEUS_PORT",
                        "16090",
                        "PROXY_XDS_DEBUG_VIA_AGENT",
                        "false",
                        "OUTPUT_CERTS",
                        certificates.toString()));
    }

    private Tool agent(String pod, String role, String proxyConfig, Map<String, String> variables) throws Exception {
        JsonNode manifest = cluster.get("default", "pod", pod);
        Path root = Jar.scratchFolder();
        Map<String, String> files = Map.of(
                "var/run/secrets/istio/root-cert.pem",
                rootCertificate,
                "var/run/secrets/tokens/istio-token",
                cluster.api.kubectl(
                        "create",
                        "token",
                        "edge-istio",
                        "--audience=istio-ca",
                        "--bound-object-kind=Pod",
                        "--bound-object-name=" + pod),
                "etc/istio/pod/labels",
                manifest.at("/metadata/labels")
                        .propertyStream()
                        .map(label -> label.getKey() + "=" + label.getValue() + "\n")
                        .collect(joining()),
                "etc/istio/proxy/empty",
                "");
        for (Map.Entry<String, String> file : files.entrySet()) {
            Files.createDirectories(root.resolve(file.getKey()).getParent());
            Files.writeString(root.resolve(file.getKey()), file.getValue());
        }
        ProcessBuilder agent = Tool.command("pilot-agent", "proxy", role, "--domain=default.svc.cluster.local")
                .directory(root.toFile());
        agent.environment().putAll(variables);
        agent.environment()
                .putAll(Map.of(
                        "POD_NAME",
                        pod,
                        "POD_NAMESPACE",
                        "default",
                        "SERVICE_ACCOUNT",
                        "edge-istio",
                        "INSTANCE_IP",
                        manifest.at("/status/podIP").asText(),
                        "ISTIO_META_CLUSTER_ID",
                        "Kubernetes",
                        "CA_ADDR",
                        "localhost:15012",
                        "PROXY_CONFIG",
                        "{discoveryAddress: 'localhost:15012', concurrency: 1, drainDuration: 1s, binaryPath: '%s', proxyBootstrapTemplatePath: '%s', %s}"
                                .formatted(
                                        Assets.cluster("bin/envoy"),
                                        SOURCES.resolve("tools/packaging/common/envoy_bootstrap.json"),
                                        proxyConfig)));
        return cluster.start(pod, agent);
    }

    /** Envoy's active cluster whose name holds this text. */
    JsonNode cluster(String text) throws Exception {
        return dump("dynamic_active_clusters").findValues("cluster").stream()
                .filter(found -> found.path("name").asText().contains(text))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no cluster " + text));
    }

    JsonNode listener() throws Exception {
        return dump("dynamic_listeners").findPath("active_state").path("listener");
    }

    JsonNode routes() throws Exception {
        return dump("dynamic_route_configs").findPath("route_config");
    }

    private JsonNode dump(String resource) throws Exception {
        return admin.get("/config_dump?resource=" + resource).ok().json();
    }

    Metrics stats() throws Exception {
        return new Metrics(admin.get("/stats/prometheus").text());
    }
}
