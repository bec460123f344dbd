package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.gateway.EnvoyVersion;
import io.warmpath.server.demo.EnvoyBinary;
import io.warmpath.server.demo.EnvoyProcess;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A real Envoy, with its admin interface. */
public final class Envoy implements AutoCloseable {
    private static final String FAULTS =
            "ext_proc.(failure_mode_allowed|spurious_msgs_received|message_timeouts|rejected_header_mutations)$";

    /** As a process or as a container. */
    interface Running {
        String log() throws IOException;

        void close();
    }

    private record Child(EnvoyProcess process) implements Running {
        @Override
        public String log() throws IOException {
            return process.log();
        }

        @Override
        public void close() {
            process.close();
        }
    }

    private final Running process;
    private final Client client;
    private final Client admin;
    private List<String> faults = List.of();

    public Envoy(String bootstrap, InetSocketAddress listen, InetSocketAddress admin) throws Exception {
        this.client = new Client(listen);
        this.admin = new Client(admin);
        this.process = EnvoyContainer.isPreferred()
                ? new EnvoyContainer(bootstrap, this.admin)
                : new Child(EnvoyProcess.start(binary(), bootstrap, listen));
    }

    /** The version of the Envoy that the tests run. */
    public static EnvoyVersion version() throws Exception {
        if (EnvoyContainer.isPreferred()) {
            return EnvoyVersion.parse(EnvoyBinary.VERSION);
        }
        String banner =
                Jar.finish(new ProcessBuilder(binary().toString(), "--version")).out();
        Matcher release = Pattern.compile("/(1\\.\\d+)\\.\\d").matcher(banner);
        assertThat(release.find()).as(banner).isTrue();
        return EnvoyVersion.parse(release.group(1));
    }

    public static Path binary() throws IOException, InterruptedException {
        return EnvoyBinary.find(new PrintWriter(System.err, true, UTF_8));
    }

    public Client client() {
        return client;
    }

    public long stat(String name) throws Exception {
        String line = admin.get("/stats?filter=%5E" + name + "$").text().strip();
        assertThat(line).startsWith(name + ": ");
        return Long.parseLong(line.substring(name.length() + 2));
    }

    /** How many requests Envoy has shown to Warmpath, or tried to. */
    public long processorCalls() throws Exception {
        return stat("http.gateway.ext_proc.streams_started");
    }

    /** Waits until Envoy's health check has found Warmpath serving, or not. */
    public void awaitProcessor(boolean healthy) throws Exception {
        awaitProcessors(healthy ? 1 : 0);
    }

    public void awaitProcessors(int healthy) throws Exception {
        eventually(() -> assertThat(stat("cluster.warmpath.membership_healthy")).isEqualTo(healthy));
    }

    public Metrics prometheus() throws Exception {
        return new Metrics(admin.get("/stats/prometheus").text());
    }

    /** Since the last call. Failing open hides a broken processor from clients, so tests ask Envoy too. */
    public void assertDidNotFailOpen() throws Exception {
        List<String> before = faults;
        faults = admin.get("/stats?filter=" + URLEncoder.encode(FAULTS, UTF_8))
                .text()
                .lines()
                .toList();
        assertThat(faults)
                .hasSize(4)
                .filteredOn(line -> !line.endsWith(": 0") && !before.contains(line))
                .as("Envoy's new complaints about the processor")
                .isEmpty();
    }

    public String log() throws IOException {
        return process.log();
    }

    @Override
    public void close() {
        process.close();
    }

    public InetSocketAddress adminAddress() {
        return admin.address();
    }
}
