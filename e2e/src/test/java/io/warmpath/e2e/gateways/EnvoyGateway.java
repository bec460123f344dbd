package io.warmpath.e2e.gateways;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.net.InetAddresses;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Tool;
import io.warmpath.testing.Assets;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Base64;
import java.util.Map;

/** Envoy Gateway's real controller, and the Gateway {@code edge}, whose Envoy has the bootstrap that the controller wrote. */
final class EnvoyGateway {
    private static final String NAMESPACE = "envoy-gateway-system";
    private static final String OF_EDGE = "--selector=gateway.envoyproxy.io/owning-gateway-name=edge";

    final Client client = new Client(new InetSocketAddress(InetAddresses.forString(Cluster.GATEWAY_ADDRESS), 10_080));
    private final Client admin = new Client(Loopback.at(19_100));
    private final Cluster cluster;

    EnvoyGateway(Cluster cluster) throws Exception {
        this.cluster = cluster;
        cluster.api.kubectl("create", "namespace", NAMESPACE);
        // Only its labels are read.
        cluster.apply(
                "{apiVersion: apps/v1, kind: Deployment, metadata: {name: envoy-gateway, namespace: " + NAMESPACE
                        + ", labels: {control-plane: envoy-gateway, app.kubernetes.io/version: v1.10.0}}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: none}]}}}}");
        startController();
        cluster.object("gateway.envoyproxy.io/v1alpha1", "EnvoyProxy", "settings", "{}");
        cluster.apply(
                "{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: eg}, spec: {controllerName: gateway.envoyproxy.io/gatewayclass-controller, parametersRef: {group: gateway.envoyproxy.io, kind: EnvoyProxy, namespace: default, name: settings}}}");
        cluster.gateway("eg");
        eventually(() -> assertThat(
                        cluster.get(NAMESPACE, "deployment,configmap", OF_EDGE).path("items"))
                .hasSize(2));
        startEnvoy();
    }

    /** It reads its certificates from /certs, so it gets a root folder of its own. */
    private void startController() throws Exception {
        ProcessBuilder certgen = Tool.command("envoy-gateway", "certgen", "--disable-topology-injector");
        certgen.environment().put("KUBECONFIG", cluster.api.adminKubeconfig().toString());
        Jar.finish(certgen).ok();
        Path root = Jar.scratchFolder();
        writeSecret("envoy-gateway", root.resolve("certs"));
        Files.createDirectories(root.resolve("tmp"));
        Files.copy(
                Assets.cluster("bin/envoy-gateway"), root.resolve("envoy-gateway"), StandardCopyOption.COPY_ATTRIBUTES);
        Files.writeString(root.resolve("kubeconfig"), cluster.api.kubectl("config", "view", "--raw", "--flatten"));
        Files.writeString(root.resolve("settings.yaml"), """
                apiVersion: gateway.envoyproxy.io/v1alpha1
                kind: EnvoyGateway
                gateway: {controllerName: gateway.envoyproxy.io/gatewayclass-controller}
                extensionApis: {enableLua: true}
                provider:
                  type: Kubernetes
                  kubernetes: {proxyTopologyInjector: {disabled: true}, leaderElection: {disable: true}}
                """);
        ProcessBuilder controller = new ProcessBuilder(
                "unshare", "--root=" + root, "/envoy-gateway", "server", "--config-path=/settings.yaml");
        controller.environment().put("KUBECONFIG", "/kubeconfig");
        cluster.start("envoy-gateway", controller);
    }

    private void startEnvoy() throws Exception {
        Path folder = Jar.scratchFolder();
        writeSecret("envoy", folder);
        for (Map.Entry<String, JsonNode> file :
                cluster.get(NAMESPACE, "configmap", OF_EDGE).at("/items/0/data").properties()) {
            Files.writeString(
                    folder.resolve(file.getKey()), file.getValue().asText().replace("/certs/", folder + "/"));
        }
        String bootstrap = cluster.get(NAMESPACE, "deployment", OF_EDGE)
                .at("/items/0/spec/template/spec/containers/0/args")
                .valueStream()
                .map(JsonNode::asText)
                .filter(argument -> argument.contains("xds_cluster"))
                .findFirst()
                .orElseThrow()
                .replace("--config-yaml ", "")
                .replaceAll("address: envoy-gateway\\S*", "address: 127.0.0.1")
                .replace("/sds/", folder + "/")
                .replace("$(ENVOY_SERVICE_ZONE)", "z")
                .replace(
                        "port_value: 1900",
                        "port_value: 1910"); // the controller shares our network, and has those ports
        cluster.start(
                "edge",
                Tool.command(
                        "envoy",
                        "--config-yaml",
                        bootstrap,
                        "--service-cluster",
                        "default/edge",
                        "--service-node",
                        "edge",
                        "--concurrency",
                        "1",
                        "--disable-hot-restart",
                        "--drain-strategy",
                        "immediate",
                        "--drain-time-s",
                        "1",
                        "--log-level",
                        "warn"));
        eventually(() -> admin.get("/ready").ok());
    }

    private void writeSecret(String name, Path folder) throws Exception {
        Files.createDirectories(folder);
        for (Map.Entry<String, JsonNode> file :
                cluster.get(NAMESPACE, "secret", name).path("data").properties()) {
            Files.write(
                    folder.resolve(file.getKey()),
                    Base64.getDecoder().decode(file.getValue().asText()));
        }
    }

    /** Waits until Envoy has nothing of Warmpath's, and no cluster that is still warming. */
    void awaitPlain() throws Exception {
        eventually(() -> {
            assertThat(admin.get("/config_dump?resource=dynamic_active_clusters")
                            .text())
                    .doesNotContain("override_host", "extproc");
            assertThat(admin.get("/stats?filter=warming_clusters").text()).contains(": 0");
        });
    }

    String clusters() throws Exception {
        return admin.get("/config_dump?resource=dynamic_active_clusters").text();
    }

    /** No policy has lost to another, or been rejected. */
    void assertPoliciesHold() throws Exception {
        eventually(() -> assertThat(cluster.get(
                                "default",
                                "envoyextensionpolicies,backendtrafficpolicies,clienttrafficpolicies",
                                "--all-namespaces")
                        .path("items"))
                .allSatisfy(policy -> assertThat(policy.at("/status/ancestors/0/conditions"))
                        .as(policy.toString())
                        .anyMatch(condition -> condition.path("type").asText().equals("Accepted")
                                && condition.path("status").asText().equals("True"))));
    }
}
