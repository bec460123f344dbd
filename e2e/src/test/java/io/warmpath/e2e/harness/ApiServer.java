package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;

import io.warmpath.testing.Assets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;

/** A real kube-apiserver and etcd, with RBAC, that know the gateways' resources. There are no nodes and no controllers. */
public final class ApiServer implements Shared.Fixture {
    private final Path folder = Jar.scratchFolder();
    private final InetSocketAddress address = Loopback.free();
    private final InetSocketAddress store = Loopback.free();
    private final Path admin;
    private final Tool etcd;
    private Tool server;

    public ApiServer() throws Exception {
        String peers = "http://" + Loopback.name(Loopback.free());
        etcd = Tool.serving(
                store,
                "etcd",
                "--data-dir=" + folder.resolve("etcd"),
                "--listen-client-urls=http://" + Loopback.name(store),
                "--advertise-client-urls=http://" + Loopback.name(store),
                "--listen-peer-urls=" + peers,
                "--initial-advertise-peer-urls=" + peers,
                "--initial-cluster=default=" + peers);
        String token = UUID.randomUUID().toString();
        Files.writeString(folder.resolve("tokens.csv"), token + ",admin,1,system:masters\n");
        new Certificates().issueInto(folder);
        admin = kubeconfig(token, "default");
        start();
        kubectl("create", "-f", Assets.cluster("schemas").toString());
        kubectl("wait", "--for=condition=Established", "crd", "--all");
    }

    public void start() throws Exception {
        server = Tool.serving(
                address,
                "kube-apiserver",
                "--etcd-servers=http://" + Loopback.name(store),
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--secure-port=" + address.getPort(),
                "--endpoint-reconciler-type=none",
                "--cert-dir=" + folder.resolve("serving"),
                "--token-auth-file=" + folder.resolve("tokens.csv"),
                "--authorization-mode=RBAC",
                "--disable-admission-plugins=ServiceAccount",
                "--service-cluster-ip-range=10.96.0.0/24",
                "--service-account-issuer=https://issuer.invalid",
                "--service-account-key-file=" + folder.resolve("tls.key"),
                "--service-account-signing-key-file=" + folder.resolve("tls.key"));
        eventually(() -> kubectl("get", "--raw=/readyz"));
    }

    public void stop() {
        server.close();
    }

    public Path kubeconfig(String token, String namespace) throws IOException {
        return Files.writeString(Jar.scratchFile(".yaml"), """
                apiVersion: v1
                kind: Config
                current-context: test
                clusters: [{name: test, cluster: {server: 'https://%s', certificate-authority: '%s'}}]
                users: [{name: test, user: {token: '%s'}}]
                contexts: [{name: test, context: {cluster: test, user: test, namespace: %s}}]
                """.formatted(
                        Loopback.name(address), folder.resolve("serving/apiserver.crt"), token, namespace));
    }

    public String kubectl(String... arguments) throws IOException, InterruptedException {
        return Tool.output("kubectl", asAdmin(arguments));
    }

    public Jar.Result tryKubectl(String... arguments) throws IOException, InterruptedException {
        return Tool.run("kubectl", asAdmin(arguments));
    }

    public String helm(String... arguments) throws IOException, InterruptedException {
        return Tool.output("helm", asAdmin(arguments));
    }

    private String[] asAdmin(String... arguments) {
        return Stream.concat(Stream.of("--kubeconfig=" + admin), Stream.of(arguments))
                .toArray(String[]::new);
    }

    public static String file(String yaml) throws IOException {
        return "--filename=" + Files.writeString(Jar.scratchFile(".yaml"), yaml);
    }

    @Override
    public void close() {
        server.close();
        etcd.close();
    }

    public Path adminKubeconfig() {
        return admin;
    }
}
