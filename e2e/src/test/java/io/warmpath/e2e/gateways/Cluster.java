package io.warmpath.e2e.gateways;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.e2e.harness.ApiServer;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.EchoWorker;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Tool;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Kubernetes without a kubelet: the tests run each pod's program themselves, at an address in 192.0.2.0/24. It has the
 * Services {@code vllm}, {@code other} and {@code web}, and a Warmpath for {@code vllm} that the chart installed.
 */
final class Cluster implements AutoCloseable {
    static final String OTHER_MODEL = "other";
    static final String GATEWAY_ADDRESS = "192.0.2.2";

    private static final String CHANGED_BY_TESTS =
            "httproutes,virtualservices,envoyfilters,destinationrules,peerauthentications,authorizationpolicies,inferencepools.inference.networking.k8s.io,envoyextensionpolicies,backendtrafficpolicies,clienttrafficpolicies,securitypolicies,referencegrants,backendtlspolicies";

    final ApiServer api;
    final List<EchoWorker> workers = new ArrayList<>();
    final List<EchoWorker> others = new ArrayList<>();
    final Deployment warmpath;
    private final Deque<AutoCloseable> running = new ArrayDeque<>();
    private int warmpaths;

    /** Skips the tests if one of these programs, or of Kubernetes's, is missing. */
    Cluster(String... programs) throws Exception {
        assumeTrue(System.getenv("OWN_NETWORK") != null, "this user cannot make a network namespace");
        Stream.concat(
                        Stream.of(programs),
                        Stream.of("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm", "envoy"))
                .forEach(program ->
                        assumeTrue(Files.isExecutable(Assets.cluster("bin/" + program)), program + " is missing"));
        assumeTrue(Files.exists(Assets.cluster("istio")), "the sources of Istio and Envoy Gateway are missing");
        api = keep(new ApiServer());
        start(
                "controllers",
                Tool.command(
                        "kube-controller-manager",
                        "--kubeconfig=" + api.adminKubeconfig(),
                        "--controllers=endpointslice-controller",
                        "--leader-elect=false",
                        "--secure-port=0"));
        apply(
                "{apiVersion: v1, kind: Node, metadata: {name: node, labels: {topology.kubernetes.io/region: r, topology.kubernetes.io/zone: z}}}");
        api.kubectl("create", "namespace", "team");
        workers.addAll(serviceOfWorkers("default", "vllm", Workers.MODEL, 11, 12, 13, 14));
        others.addAll(serviceOfWorkers("team", "other", OTHER_MODEL, 21, 22, 23));
        serviceOfWorkers("default", "web", null, 31);

        warmpath = keep(new Deployment.Setup(
                        "discovery: {selector: app=vllm}\nkv_events: {port: 0}\nmodels: {%s: {tokenizer: '%s', template: '%s'}}\n"
                                .formatted(Workers.MODEL, Workers.tokenizer(), Workers.template("strict")))
                .server("bind: 0.0.0.0")
                .variable("KUBECONFIG", api.adminKubeconfig().toString())
                .start());
        api.helm(
                "install",
                "warmpath",
                Assets.root().resolve("envoy-config/helm/warmpath").toString(),
                "--set=config.discovery.selector=app=vllm",
                "--set=config.routing.deadline_ms=10000");
        pod(
                "default",
                "warmpath",
                "192.0.2.41",
                get("default", "deployment", "warmpath")
                        .at("/spec/template/metadata/labels")
                        .toString(),
                warmpath.server().ports().extProc().getPort());
        warmpath.awaitUsable(EchoWorker.names(workers));
    }

    private List<EchoWorker> serviceOfWorkers(String namespace, String name, String model, int... hosts)
            throws Exception {
        List<EchoWorker> started = new ArrayList<>();
        for (int host : hosts) {
            started.add(
                    keep(new EchoWorker(model, new InetSocketAddress(InetAddress.getByName("192.0.2." + host), 8000))));
            pod(namespace, name + host, "192.0.2." + host, "{app: " + name + "}", 8000);
        }
        service(namespace, name, "{name: http, port: 8000}");
        return started;
    }

    void service(String namespace, String name, String port) throws Exception {
        apply(
                "{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: %s}, spec: {selector: {app: %1$s}, ports: [%s]}}"
                        .formatted(name, namespace, port));
    }

    /** Starts another Warmpath behind a Service of this name. The caller closes it. */
    Deployment warmpath(String namespace, String name, Deployment.Setup setup) throws Exception {
        Deployment started = setup.start();
        pod(
                namespace,
                name,
                "192.0.2." + (100 + warmpaths++),
                "{app: " + name + "}",
                started.server().ports().extProc().getPort());
        service(namespace, name, "{name: grpc, port: 9002, targetPort: grpc}");
        return started;
    }

    /** For {@link #warmpath}. */
    static Deployment.Setup setup(List<EchoWorker> workers) {
        return new Deployment.Setup(EchoWorker.settings(workers)).server("bind: 0.0.0.0");
    }

    /** A ready one, whose only port is named as the chart names Warmpath's. */
    void pod(String namespace, String name, String address, String labels, int port) throws Exception {
        apply(
                "{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s, labels: %s}, spec: {nodeName: node, serviceAccountName: edge-istio, containers: [{name: main, image: none, ports: [{name: grpc, containerPort: %d}]}]}}"
                        .formatted(name, namespace, labels, port));
        api.kubectl(
                "patch",
                "pod",
                name,
                "--namespace=" + namespace,
                "--subresource=status",
                "--type=merge",
                "--patch=status: {phase: Running, podIP: %s, podIPs: [{ip: %1$s}], conditions: [{type: Ready, status: 'True'}]}"
                        .formatted(address));
    }

    void apply(String yaml) throws Exception {
        api.kubectl("apply", ApiServer.file("---\n" + yaml));
    }

    void object(String apiVersion, String kind, String name, String spec) throws Exception {
        String[] parts = (name.contains("/") ? name : "default/" + name).split("/", -1);
        apply("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}, spec: %s}"
                .formatted(apiVersion, kind, parts[0], parts[1], spec));
    }

    /** An HTTPRoute of the Gateway {@code default/edge}. */
    void route(String name, String hostnames, String... rules) throws Exception {
        object(
                "gateway.networking.k8s.io/v1",
                "HTTPRoute",
                name,
                "{parentRefs: [{name: edge, namespace: default}], hostnames: [%s], rules: [%s]}"
                        .formatted(hostnames, String.join(", ", rules)));
    }

    static String rule(String prefix, String service, String more) {
        return "{matches: [{path: {value: %s}}], backendRefs: [{name: %s, port: 8000}], %s}"
                .formatted(prefix, service, more);
    }

    void gateway(String className) throws Exception {
        object(
                "gateway.networking.k8s.io/v1",
                "Gateway",
                "edge",
                "{gatewayClassName: " + className
                        + ", listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}");
    }

    JsonNode get(String namespace, String... what) throws Exception {
        return new ObjectMapper()
                .readTree(api.kubectl(
                        Stream.concat(Stream.of("get", "--namespace=" + namespace, "--output=json"), Stream.of(what))
                                .toArray(String[]::new)));
    }

    /** Leaves the routes {@code llm} and {@code site}, and no policy. */
    void reset() throws Exception {
        api.kubectl("delete", CHANGED_BY_TESTS, "--all", "--all-namespaces");
        route("llm", "", rule("/v1", "vllm", ""));
        route("site", "", rule("/site", "web", ""));
    }

    /** A flag with the settings that the chart has, whose port is that of every Warmpath's Service. */
    String chartConfig() throws Exception {
        return " --config="
                + Files.writeString(
                        Jar.scratchFile(".yaml"),
                        get("default", "configmap", "warmpath")
                                .at("/data/warmpath.yaml")
                                .asText());
    }

    Jar.Result run(String command) throws Exception {
        return Jar.run(Map.of("KUBECONFIG", api.adminKubeconfig().toString()), command.split(" "));
    }

    /** Runs the command, and applies what it prints. */
    Jar.Result applyOutput(String command) throws Exception {
        Jar.Result result = run(command).ok();
        apply(result.out());
        return result;
    }

    /** Runs a command that must refuse because of this object, and then the kubectl command that it advises. */
    void followAdvice(String command, String object) throws Exception {
        Jar.Result refusal = run(command);
        assertThat(refusal.status()).as(refusal.err()).isEqualTo(2);
        assertThat(refusal.out()).isEmpty();
        assertThat(refusal.err()).startsWith("warmpath: " + object + ": ");
        ProcessBuilder shell = new ProcessBuilder(
                "sh", "-c", refusal.err().substring(refusal.err().indexOf("\n  kubectl ")));
        shell.environment()
                .putAll(Map.of(
                        "PATH",
                        Assets.cluster("bin").toString(),
                        "KUBECONFIG",
                        api.adminKubeconfig().toString()));
        Jar.finish(shell).ok();
    }

    void assertChangesNothing(String attachCommand) throws Exception {
        api.kubectl("diff", ApiServer.file(run(attachCommand).ok().out()));
    }

    void remove(String attachCommand) throws Exception {
        api.kubectl(
                "delete", ApiServer.file(run(attachCommand + " --remove").ok().out()));
    }

    Tool start(String name, ProcessBuilder command) throws IOException {
        command.environment()
                .keySet()
                .removeIf(variable -> variable.toLowerCase(Locale.ROOT).endsWith("_proxy"));
        command.environment().put("CLOUD_PLATFORM", "none");
        return keep(new Tool(name, command));
    }

    <T extends AutoCloseable> T keep(T closeable) {
        running.push(closeable);
        return closeable;
    }

    @Override
    public void close() throws Exception {
        while (!running.isEmpty()) {
            running.pop().close();
        }
    }
}
