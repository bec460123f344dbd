package io.warmpath.e2e.cluster;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Certificates;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.LastRelease;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Server;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.SteadyTraffic;
import io.warmpath.e2e.harness.Tool;
import io.warmpath.e2e.harness.Workers;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Three replicas behind one Envoy, with no KV events, sharing through a real Valkey that wants TLS and a password. */
@Tag("cluster")
class ReplicasIT {
    private static final String PASSWORD = "the-password";
    private static final int SESSIONS = 32;
    private static final int TURNS = 8;

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private InetSocketAddress address;
    private Path certificates;
    private Tool valkey;

    @BeforeEach
    void start() throws Exception {
        address = Loopback.free();
        certificates = new Certificates().issue();
        startValkey();
    }

    private void startValkey() throws Exception {
        valkey = Tool.serving(
                address,
                "valkey-server",
                "--bind",
                "127.0.0.1",
                "--port",
                "0",
                "--tls-port",
                Integer.toString(address.getPort()),
                "--save",
                "",
                "--tls-cert-file",
                certificates + "/tls.crt",
                "--tls-key-file",
                certificates + "/tls.key",
                "--tls-ca-cert-file",
                certificates + "/ca.crt",
                "--user",
                "default",
                "off",
                "--user",
                "warmpath",
                "on",
                ">" + PASSWORD,
                "~warmpath:*",
                "+xadd",
                "+xread",
                "+expire");
        opened.push(valkey);
    }

    @AfterEach
    void stop() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    private Deployment[] replicas(int count, String workers, boolean shares) throws Exception {
        return replicas(Jar.built(), count, workers, shares);
    }

    /** Further sections of the configuration may follow the workers. */
    private Deployment[] replicas(Path jar, int count, String workers, boolean shares) throws Exception {
        String sharing =
                "replicas: {valkey: '%s', user: warmpath, tls: {ca: %2$s/ca.crt, cert: %2$s/tls.crt, key: %2$s/tls.key}}\n"
                        .formatted(Loopback.name(address), certificates);
        Deployment[] replicas = new Deployment[count];
        for (int i = 0; i < count; i++) {
            replicas[i] = new Deployment.Setup("workers:\n" + workers + (shares ? sharing : ""))
                    .jar(jar)
                    .variable("WARMPATH_SECRET", "sixteen characters or more")
                    .variable("WARMPATH_VALKEY_PASSWORD", PASSWORD)
                    .start();
            opened.push(replicas[i]);
        }
        return replicas;
    }

    private static Envoy inFrontOf(Deployment... replicas) throws Exception {
        Envoy envoy = replicas[0].envoy(yaml -> yaml, Server.asReplicas(replicas));
        envoy.awaitProcessors(replicas.length);
        return envoy;
    }

    /** Agents share a system prompt, and each turn adds a tool's long result. Eight are active at a time. */
    private double hitRate(int count, boolean shares) throws Exception {
        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 8, null)) {
            Deployment[] replicas = replicas(count, workers.entriesWithoutEvents(), shares);
            Client client = inFrontOf(replicas).client();
            String system = Conversation.freshWords(500);
            LongAdder prompt = new LongAdder();
            LongAdder cached = new LongAdder();
            Callable<Void> session = () -> {
                Conversation agent = new Conversation(Workers.MODEL, system, 1500);
                for (int turn = 0; turn < TURNS; turn++) {
                    Reply reply = client.chat(agent.nextTurn(400).body()).ok();
                    prompt.add(reply.enginePromptTokens());
                    cached.add(reply.engineCachedTokens());
                }
                return null;
            };
            ExecutorService agents = Executors.newFixedThreadPool(8);
            for (Future<Void> ended : agents.invokeAll(Collections.nCopies(SESSIONS, session))) {
                ended.get();
            }
            agents.shutdown();
            Stream.of(replicas).forEach(Deployment::close);
            return cached.doubleValue() / prompt.doubleValue();
        }
    }

    @Test
    void threeReplicasHitNearlyAsOftenAsOneAndWithoutValkeyTheyDoNot() throws Exception {
        double alone = hitRate(1, false);
        double sharing = hitRate(3, true);
        double control = hitRate(3, false);

        System.out.printf(
                Locale.ROOT,
                "Hit rates: one replica %.3f, three sharing %.3f, three apart %.3f%n",
                alone,
                sharing,
                control);
        assertThat(sharing).isGreaterThan(0.9 * alone);
        assertThat(control).isLessThan(0.85 * sharing);
    }

    @Test
    void killingAReplicaOrValkeyFailsNoRequest() throws Exception {
        ScriptedWorkers workers = new ScriptedWorkers(4);
        opened.push(workers);
        Deployment[] replicas = replicas(3, workers.entries(), true);
        Envoy envoy = inFrontOf(replicas);
        Deployment survivor = replicas[0];

        try (SteadyTraffic traffic = new SteadyTraffic(envoy.client(), workers)) {
            awaitPeers(survivor, 2);
            replicas[2].server().close();
            awaitPeers(survivor, 1);
            valkey.close();
            awaitPeers(survivor, 0);
            traffic.awaitMore(100);
            assertThat(survivor.metrics().sum("warmpath_replica_connected")).isZero();
            startValkey();
            awaitPeers(survivor, 1);
            traffic.awaitMore(100);
        }
        survivor.server().awaitIdle();
        assertThat(survivor.server().log()).contains("routes alone meanwhile").doesNotContain(PASSWORD);
    }

    @Test
    void aNewReplicaKnowsWhatWasPlacedAndStoredBeforeIt() throws Exception {
        ScriptedWorkers workers = new ScriptedWorkers(8);
        opened.push(workers);
        workers.answerWith(call -> call.reply(200, "{\"id\":\"resp_1\"}"));
        Client first = inFrontOf(replicas(1, workers.entries(), true)).client();
        String body = new Conversation().body();
        String holder = first.chat(body).ok().worker();
        String keeper = first.post(Client.RESPONSES, "{\"model\":\"chat\",\"input\":\"Hello\"}")
                .ok()
                .worker();

        Client second = inFrontOf(replicas(1, workers.entries(), true)).client();

        Reply repeated = second.chat(body).ok();
        assertThat(List.of(repeated.worker(), repeated.decision("reason"))).containsExactly(holder, "prefix");
        Reply fetched = second.get(Client.RESPONSES + "/resp_1").ok();
        assertThat(List.of(fetched.worker(), fetched.decision("reason"))).containsExactly(keeper, "stored_response");
    }

    @Test
    void aClassesLimitHoldsForTheFleetBesideAReplicaOfTheLastRelease() throws Exception {
        Path release = LastRelease.jar();
        assumeTrue(release != null, "the last release is not in this checkout's history");
        ScriptedWorkers workers = new ScriptedWorkers(1);
        opened.push(workers);
        Path classes = Files.writeString(
                Jar.scratchFile(".yaml"),
                "policy_classes: [{name: only, quantum: 1, decode_busy_threshold_frac: 0, request_queue_limit_per_worker: 1}]");
        Deployment old = replicas(release, 1, workers.entries(), true)[0];
        Deployment[] replicas = replicas(
                2,
                workers.entries() + "admission: {policy_classes: '" + classes + "', scope: fleet, sessions: true}\n",
                true);
        Client first = inFrontOf(replicas[0]).client();
        Client second = inFrontOf(replicas[1]).client();
        awaitPeers(old, 2);
        workers.hold();
        CompletableFuture<Reply> throughOld = inFrontOf(old).client().postAsync(Client.CHAT, new Conversation().body());
        Call running = workers.next();
        for (Deployment replica : replicas) {
            eventually(() -> assertThat(replica.metrics().sum("warmpath_sessions_live", "state", "running"))
                    .isEqualTo(1));
        }

        CompletableFuture<Reply> queued = first.postAsync(Client.CHAT, new Conversation().body());
        // The second replica makes the class's series when it first hears of the queue.
        eventually(() -> assertThat(replicas[1].metrics().values("warmpath_queue_requests"))
                .isNotEmpty());
        assertThat(second.chat(new Conversation().body())
                        .json()
                        .at("/details/limit_kind")
                        .asText())
                .isEqualTo("requests");

        workers.answerWith(call -> call.reply(200, "{}"));
        running.reply(200, "{}");
        throughOld.get().ok();
        queued.get().ok();
        assertThat(old.metrics().sum("warmpath_replica_peers")).isEqualTo(2);
        assertThat(old.server().log()).doesNotContain("could not be read");
    }

    private static void awaitPeers(Deployment replica, int peers) throws Exception {
        eventually(() ->
                assertThat(replica.metrics().sum("warmpath_replica_peers")).isEqualTo(peers));
    }
}
