package io.warmpath.e2e.cluster;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.e2e.harness.ApiServer;
import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Gateways;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Metrics;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.e2e.harness.SteadyTraffic;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.testing.Assets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Warmpath with the chart's configuration and service account, following pods whose addresses are on loopback. */
@Tag("cluster")
@ExtendWith(Shared.class)
class KubernetesIT {
    private static final String CHART =
            Assets.root().resolve("envoy-config/helm/warmpath").toString();

    private ApiServer api;
    private String namespace;
    private int port;
    private ScriptedWorkers workers;
    private Deployment deployment;

    @ParameterizedTest
    @ValueSource(strings = {"selector", "inference_pool"})
    void podsAreAddedReplacedAndRemovedUnderTraffic(String kind, ApiServer shared) throws Exception {
        api = shared;
        namespace = kind.replace('_', '-');
        port = Loopback.free().getPort();
        install(kind);
        try (ScriptedWorkers engines = new ScriptedWorkers(0)) {
            workers = engines;
            startPod("a", 1);
            startPod("b", 2);
            try (Deployment started = start()) {
                deployment = started;
                Client client = deployment.client(BodyMode.BUFFERED);
                try (SteadyTraffic traffic = new SteadyTraffic(client, workers)) {
                    change(traffic);
                }
                assertThat(deployment.metrics().values("warmpath_served_elsewhere_total"))
                        .containsOnly(0.0);
                assertThat(deployment.metrics().values("warmpath_requests_total", "mode", "none"))
                        .isEmpty();
                deployment.assertLeftClean();
            }
        }
    }

    private void change(SteadyTraffic traffic) throws Exception {
        awaitServing(traffic, 1, 2);
        startPod("c", 3);
        awaitServing(traffic, 1, 2, 3);

        terminate("a", 1);
        awaitServing(traffic, 2, 3);
        remove("a", 1);
        startPod("a", 4);
        awaitServing(traffic, 2, 3, 4);

        api.stop();
        awaitServing(traffic, 2, 3, 4);
        api.start();
        assertThat(deployment.server().log().lines())
                .filteredOn(line -> line.contains("has left"))
                .hasSize(1);

        // The same name and the same address, but another pod.
        terminate("b", 2);
        remove("b", 2);
        startPod("b", 2);
        terminate("c", 3);
        remove("c", 3);
        awaitServing(traffic, 2, 4);
    }

    private void install(String kind) throws Exception {
        api.kubectl("create", "namespace", namespace);
        api.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted");
        kubectl("create", ApiServer.file("""
                apiVersion: inference.networking.k8s.io/v1
                kind: InferencePool
                metadata: {name: llm}
                spec:
                  selector: {matchLabels: {app: vllm}}
                  targetPorts: [{number: %d}]
                  endpointPickerRef: {name: warmpath, port: {number: 9002}}
                """.formatted(port)));
        Path values = Files.writeString(Jar.scratchFile(".yaml"), """
                config:
                  discovery: %s
                  eds_file: %s
                  kv_events: {port: 0}
                  models: {chat: {tokenizer: %s, wait_for_worker_ms: 1200000}}
                """.formatted(
                        kind.equals("selector") ? "{selector: app=vllm, port: " + port + "}" : "{inference_pool: llm}",
                        Jar.scratchFolder().resolve("eds.yaml"),
                        Workers.tokenizer()));
        String rendered = api.helm("template", "warmpath", CHART, "--namespace=" + namespace, "--values=" + values);
        Jar.Result strictly =
                api.tryKubectl("create", "--dry-run=server", "--validate=strict", ApiServer.file(rendered));
        assertThat(strictly.err())
                .as("errors, and warnings of the restricted pod security standard")
                .isEmpty();
        api.helm("install", "warmpath", CHART, "--namespace=" + namespace, "--values=" + values);

        String account = "--as=system:serviceaccount:" + namespace + ":warmpath";
        for (List<String> denied : List.of(
                List.of("get", "secrets"), List.of("delete", "pods"), List.of("list", "inferencepools/another"))) {
            assertThat(api.tryKubectl(
                                    "auth", "can-i", denied.get(0), denied.get(1), account, "--namespace=" + namespace)
                            .out())
                    .startsWith("no");
        }
    }

    /** With the chart's file, but for the ports. */
    private Deployment start() throws Exception {
        ObjectNode config = (ObjectNode)
                Gateways.documents(kubectl("get", "configmap", "warmpath", "-o=jsonpath={.data.warmpath\\.yaml}"))
                        .get(0);
        Path whole = Files.writeString(Jar.scratchFile(".yaml"), config.toString());
        assertThat(Jar.run("check", "--config=" + whole).out()).contains("is valid");
        config.remove("server");
        return new Deployment.Setup(config.propertyStream()
                        .map(key -> key.getKey() + ": " + key.getValue() + "\n")
                        .collect(joining()))
                .variable(
                        "KUBECONFIG",
                        api.kubeconfig(kubectl("create", "token", "warmpath").strip(), namespace)
                                .toString())
                .start();
    }

    private String address(int host) {
        return "127.0.1." + host + ":" + port;
    }

    private void startPod(String name, int host) throws Exception {
        workers.start(address(host));
        kubectl("create", ApiServer.file("""
                apiVersion: v1
                kind: Pod
                metadata: {name: %s, labels: {app: vllm}}
                spec: {nodeName: node, terminationGracePeriodSeconds: 600, containers: [{name: vllm, image: vllm}]}
                """.formatted(name)));
        kubectl(
                "patch",
                "pod",
                name,
                "--subresource=status",
                "--type=merge",
                "--patch",
                "status: {phase: Running, podIP: 127.0.1.%1$d, podIPs: [{ip: 127.0.1.%1$d}], conditions: [{type: Ready, status: 'True'}]}"
                        .formatted(host));
    }

    /** The engine goes on answering, and Warmpath must stop choosing it. */
    private void terminate(String name, int host) throws Exception {
        kubectl("delete", "pod", name, "--wait=false");
        eventually(() -> {
            Metrics metrics = deployment.metrics();
            assertThat(metrics.values("warmpath_worker_draining", "worker", address(host)))
                    .containsExactly(1.0);
            assertThat(metrics.values("warmpath_worker_active_requests", "worker", address(host)))
                    .containsExactly(0.0);
        });
    }

    private void remove(String name, int host) throws Exception {
        kubectl("delete", "pod", name, "--force", "--grace-period=0");
        workers.stop(address(host));
        eventually(() -> assertThat(deployment.metrics().values("warmpath_worker_info", "worker", address(host)))
                .isEmpty());
    }

    private void awaitServing(SteadyTraffic traffic, int... hosts) throws Exception {
        eventually(() -> {
            int before = workers.calls().size();
            traffic.awaitMore(100);
            assertThat(workers.calls().stream().skip(before).map(Call::worker))
                    .hasSameElementsAs(
                            IntStream.of(hosts).mapToObj(this::address).toList());
        });
    }

    private String kubectl(String... arguments) throws Exception {
        return api.kubectl(Stream.concat(Stream.of(arguments), Stream.of("--namespace=" + namespace))
                .toArray(String[]::new));
    }
}
