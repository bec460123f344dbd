package io.warmpath.e2e.cluster;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Certificates;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Tool;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Replicas find each other through real sentinels, a real cluster, and a server that the system's roots vouch for. */
@Tag("cluster")
class ValkeyLayoutsIT {
    private static final String USER = "user warmpath on >the-password ~warmpath:* +xadd +xread +expire";
    private static final String CLUSTER_NODE = USER + " +cluster|slots +asking\ncluster-enabled yes\n";

    private record Node(InetSocketAddress address, Tool process) {
        int port() {
            return address.getPort();
        }

        String ask(String... command) throws Exception {
            return Tool.output(
                            "valkey-cli",
                            Stream.concat(Stream.of("-p", Integer.toString(port())), Stream.of(command))
                                    .toArray(String[]::new))
                    .strip();
        }
    }

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    private ScriptedWorkers workers;

    @BeforeEach
    void start() throws Exception {
        workers = new ScriptedWorkers(1);
        opened.push(workers);
    }

    @AfterEach
    void stop() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    @Test
    void sharingFollowsThePrimaryThatTheSentinelsElect() throws Exception {
        Node primary = node(USER + "\nrepl-diskless-sync-delay 0");
        Node standby = node(USER + "\nreplicaof 127.0.0.1 " + primary.port());
        eventually(() -> assertThat(standby.ask("info", "replication")).contains("master_link_status:up"));
        Node sentinel = node("""
                user default off
                user finder on >another-password &+switch-master +sentinel|get-master-addr-by-name +subscribe
                sentinel monitor shared 127.0.0.1 %d 1
                sentinel down-after-milliseconds shared 2000
                """.formatted(primary.port()), "--sentinel");
        String settings = "valkey: ['%s', '%s'], sentinel: {primary: shared, user: finder}"
                .formatted(Loopback.name(Loopback.free()), Loopback.name(sentinel.address()));
        Deployment first = replica(settings);
        Deployment second = replica(settings);
        awaitPeers(first, 1);

        primary.process().close();
        eventually(() -> assertThat(standby.ask("role")).startsWith("master"));

        awaitPeers(replica(settings), 2);
        awaitPeers(second, 2);
        assertThat(first.server().log()).doesNotContain("-password");
    }

    @Test
    void sharingFollowsItsSlotToAnotherNodeOfACluster() throws Exception {
        int bus = Loopback.free().getPort();
        Node owner = node(CLUSTER_NODE + "cluster-port " + bus);
        Node other = node(CLUSTER_NODE + "cluster-port " + Loopback.free().getPort());
        owner.ask("cluster", "addslotsrange", "0", "16383");
        other.ask("cluster", "meet", "127.0.0.1", Integer.toString(owner.port()), Integer.toString(bus));
        for (Node node : List.of(owner, other)) {
            eventually(() -> assertThat(node.ask("cluster", "info")).contains("cluster_state:ok", "known_nodes:2"));
        }
        String seed = "valkey: '" + Loopback.name(other.address()) + "'";
        Deployment first = replica(seed + ", cluster: true");
        Deployment second = replica(seed + ", cluster: true");
        Deployment untold = replica(seed);
        awaitPeers(first, 1);
        eventually(() -> assertThat(untold.server().log()).contains("set replicas.cluster to true"));
        untold.close();

        String stream = owner.ask("randomkey");
        String slot = owner.ask("cluster", "keyslot", stream);
        String otherId = other.ask("cluster", "myid");
        assertThat(List.of(
                        other.ask("cluster", "setslot", slot, "importing", owner.ask("cluster", "myid")),
                        owner.ask("cluster", "setslot", slot, "migrating", otherId),
                        owner.ask("migrate", "127.0.0.1", Integer.toString(other.port()), stream, "0", "5000"),
                        other.ask("cluster", "setslot", slot, "node", otherId),
                        owner.ask("cluster", "setslot", slot, "node", otherId)))
                .containsOnly("OK");

        awaitPeers(replica(seed + ", cluster: true"), 2);
        awaitPeers(second, 2);
    }

    @Test
    void withTheSystemsRootsTheServersNameMustMatchToo() throws Exception {
        Path files = new Certificates("localhost").issue();
        int port = Loopback.free().getPort();
        node(USER + """

                tls-port %d
                tls-cert-file %2$s/tls.crt
                tls-key-file %2$s/tls.key
                tls-auth-clients no
                """.formatted(port, files));
        String[] trusting = {
            "-Djavax.net.ssl.trustStore=" + trustStore(files.resolve("ca.crt")),
            "-Djavax.net.ssl.trustStorePassword=unused"
        };

        Deployment right = replica("tls: true, valkey: 'localhost:" + port + "'", trusting);
        Deployment misnamed = replica("tls: true, valkey: '127.0.0.1:" + port + "'", trusting);
        Deployment distrustful = replica("tls: true, valkey: 'localhost:" + port + "'");

        eventually(() ->
                assertThat(right.metrics().sum("warmpath_replica_connected")).isOne());
        eventually(() -> assertThat(misnamed.server().log()).contains("No subject alternative names matching"));
        eventually(() -> assertThat(distrustful.server().log()).contains("unable to find valid certification path"));
    }

    private Node node(String settings, String... flags) throws Exception {
        InetSocketAddress address = Loopback.free();
        Path folder = Jar.scratchFolder();
        Path file = Files.writeString(
                folder.resolve("valkey.conf"),
                "bind 127.0.0.1\nport %d\ndir %s\n%s\n".formatted(address.getPort(), folder, settings));
        List<String> arguments = new ArrayList<>(List.of(file.toString()));
        arguments.addAll(List.of(flags));
        Tool process = Tool.serving(address, "valkey-server", arguments.toArray(String[]::new));
        opened.push(process);
        return new Node(address, process);
    }

    private Deployment replica(String settings, String... jvmFlags) throws Exception {
        Deployment replica = new Deployment.Setup(
                        "workers:\n" + workers.entries() + "replicas: {user: warmpath, " + settings + "}\n")
                .variable("WARMPATH_SECRET", "sixteen characters or more")
                .variable("WARMPATH_VALKEY_PASSWORD", "the-password")
                .variable("WARMPATH_SENTINEL_PASSWORD", "another-password")
                .jvm(Stream.concat(Stream.of("-Xmx512m"), Stream.of(jvmFlags)).toArray(String[]::new))
                .start();
        opened.push(replica);
        return replica;
    }

    private static Path trustStore(Path certificate) throws Exception {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        Path file = Jar.scratchFile(".p12");
        try (InputStream in = Files.newInputStream(certificate);
                OutputStream out = Files.newOutputStream(file)) {
            store.setCertificateEntry(
                    "root", CertificateFactory.getInstance("X.509").generateCertificate(in));
            store.store(out, "unused".toCharArray());
        }
        return file;
    }

    private static void awaitPeers(Deployment replica, int peers) throws Exception {
        eventually(() ->
                assertThat(replica.metrics().sum("warmpath_replica_peers")).isEqualTo(peers));
    }
}
