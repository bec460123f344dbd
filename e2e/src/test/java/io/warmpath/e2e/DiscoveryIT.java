package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.SteadyTraffic;
import io.warmpath.gateway.BodyMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Members and settings that change under traffic, and models that come and go. */
class DiscoveryIT {
    private static final String MARKUP = "<script>alert(1)</script>";

    private static ScriptedWorkers workers;
    private static Path members;
    private static String settings;
    private static Deployment deployment;
    private static Client client;

    @BeforeAll
    static void start() throws Exception {
        workers = new ScriptedWorkers(3);
        Path folder = Jar.scratchFolder();
        members = Files.writeString(folder.resolve("workers.yaml"), "[]");
        settings = """
                discovery: {file: '%s'}
                eds_file: '%s'
                models: {chat: {}, sleeping: {wait_for_worker_ms: 120000}, absent: {}}
                """.formatted(members, folder.resolve("eds.json"));
        deployment =
                new Deployment.Setup(settings).deadline(Duration.ofSeconds(1)).start();
        client = deployment.client(BodyMode.BUFFERED);
    }

    @BeforeEach
    void listTwo() throws Exception {
        workers.reset();
        list(0, 1);
    }

    private static void list(int... positions) throws Exception {
        List<String> entries = workers.entries().lines().toList();
        Files.writeString(
                members, IntStream.of(positions).mapToObj(entries::get).collect(joining("\n")));
        List<String> names =
                IntStream.of(positions).mapToObj(workers.names()::get).toList();
        deployment.awaitUsable(names);
        eventually(() ->
                assertThat(deployment.metrics().values("warmpath_worker_info")).hasSize(names.size()));
    }

    @AfterAll
    static void stop() {
        deployment.close();
        workers.close();
    }

    @Test
    void workersComeAndGoWithoutAFailedRequest() throws Exception {
        try (SteadyTraffic traffic = new SteadyTraffic(client, workers)) {
            traffic.awaitMore(30);
            list(1, 2);
            eventually(() -> assertThat(workers.calls())
                    .map(Call::worker)
                    .contains(workers.names().get(2)));
            int before = workers.calls().size();
            traffic.awaitMore(60);
            assertThat(workers.calls().stream().skip(before + 6L).map(Call::worker))
                    .doesNotContain(workers.names().get(0));
        }
        deployment.assertLeftClean();
    }

    @Test
    void tenStreamsStayTenAcrossANewListAndANewConfiguration() throws Exception {
        workers.hold();
        List<Connection> streams = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            streams.add(deployment.client(BodyMode.DUPLEX).open(Client.CHAT, new Conversation().body()));
        }
        List<Call> calls = workers.next(10);

        list(1, 0, 2);
        deployment.rewrite(settings + "limts: {}\n");
        eventually(() ->
                assertThat(deployment.metrics().sum("warmpath_config_refused")).isEqualTo(1));
        assertThat(deployment.server().log()).contains("Kept the old configuration", ":4: limts: unknown key");
        Files.writeString(members, "- nowhere\n");
        eventually(() -> assertThat(deployment.server().log()).contains("Kept the old workers", "workers.yaml:1"));
        list(1, 0, 2);
        deployment.rewrite(settings + "observe: {log_decisions: true}\n");
        eventually(() ->
                assertThat(deployment.metrics().sum("warmpath_config_refused")).isZero());
        assertThat(deployment.metrics().load()).isEqualTo(10);

        for (Call call : calls) {
            call.reply(200, "{}");
        }
        for (Connection stream : streams) {
            assertThat(stream.status()).isEqualTo(200);
        }
        workers.reset();
        client.chat(new Conversation().body(), "x-request-id", "after-reload").ok();
        eventually(() -> assertThat(deployment.server().log()).contains("request_id=\"after-reload\""));
        deployment.assertLeftClean();
    }

    @Test
    void anAdapterLoadedAtRunTimeIsServedByTheWorkerThatHasIt() throws Exception {
        String holder = workers.names().get(1);
        assertThat(client.chat(new Conversation(MARKUP).body()).status()).isEqualTo(404);

        long lists = workers.modelLists(holder);
        workers.loadAdapter(holder, MARKUP);
        // The list is read every 2 s. The second reading begins only once the first has been applied.
        eventually(() -> assertThat(workers.modelLists(holder)).isGreaterThanOrEqualTo(lists + 2));

        for (int i = 0; i < 6; i++) {
            assertThat(client.chat(new Conversation(MARKUP).body()).ok().worker())
                    .isEqualTo(holder);
        }
        for (BodyMode mode : BodyMode.values()) {
            JsonNode listing = deployment.client(mode).get("/v1/models").ok().json();
            assertThat(listing.findValuesAsText("id")).containsExactly(MARKUP, "chat", "sleeping");
            assertThat(listing.at("/data/1/root").asText()).isEqualTo("/models/chat");
        }
        assertThat(deployment.server().status().get("/").ok().text())
                .contains("&lt;script&gt;")
                .containsOnlyOnce("<script");
    }

    @Test
    void aModelScaledFromZeroServesTheRequestsThatWaited() throws Exception {
        List<CompletableFuture<Reply>> waiters = new ArrayList<>();
        for (BodyMode mode : BodyMode.values()) {
            waiters.add(deployment.client(mode).postAsync(Client.CHAT, new Conversation("sleeping").body()));
        }
        eventually(() -> assertThat(
                        deployment.metrics().sum("warmpath_model_demand", "model", "sleeping", "state", "waiting"))
                .isEqualTo(2));
        long scrapes = workers.scrapesOf(workers.names().get(0));
        eventually(() -> assertThat(workers.scrapesOf(workers.names().get(0)))
                .as("seconds, past Envoy's timer")
                .isGreaterThan(scrapes + 3));

        try (ScriptedWorkers woken = new ScriptedWorkers("sleeping", 1)) {
            Files.writeString(members, "\n" + woken.entries(), StandardOpenOption.APPEND);
            for (CompletableFuture<Reply> waiter : waiters) {
                assertThat(waiter.get().ok().worker()).isEqualTo(woken.names().get(0));
                assertThat(waiter.get().decision("reason")).isEqualTo("awaited_worker");
            }
            deployment.assertLeftClean();
        }
    }

    @Test
    void aDeclaredModelThatMayNotWaitIsRefusedAndShowsAsDemand() throws Exception {
        Reply reply = client.chat(new Conversation("absent").body());

        assertThat(reply.status()).isEqualTo(503);
        assertThat(reply.header("retry-after")).isEqualTo("10");
        assertThat(deployment.metrics().sum("warmpath_model_demand", "model", "absent", "state", "refused"))
                .isEqualTo(1);
    }

    @Test
    void tenThousandMadeUpModelsAddNoSeries() throws Exception {
        Client counting = deployment
                .envoy(yaml -> yaml, "--envoy-version=" + Envoy.version())
                .client();
        // A worker that has loaded an adapter before is asked itself.
        workers.answerWith(call -> call.discardBody().reply(404, "{}"));
        counting.chat("{\"model\":\"made-up\"}");
        long series = deployment.metrics().page().lines().count();

        for (int batch = 0; batch < 500; batch++) {
            List<CompletableFuture<Reply>> replies = IntStream.range(batch * 20, batch * 20 + 20)
                    .mapToObj(i -> counting.postAsync(Client.CHAT, "{\"model\":\"made-up-" + i + "\"}"))
                    .toList();
            assertThat(replies).extracting(reply -> reply.join().status()).containsOnly(404);
        }

        assertThat(deployment.metrics().page()).hasLineCount((int) series).doesNotContain("made-up");
    }

    @Test
    void bothFollowANameInDns() throws Exception {
        int port = workers.addresses().get(2).getPort();
        try (Deployment byName = new Deployment("discovery: {dns: 'localhost:" + port + "'}\nkv_events: {port: 0}\n")) {
            byName.awaitHealthy(true, workers.names().subList(2, 3));
            Envoy envoy = byName.envoy(
                    yaml -> yaml,
                    "--replicas=localhost:" + byName.server().ports().extProc().getPort());
            envoy.awaitProcessor(true);

            Reply reply = envoy.client().chat(new Conversation().body()).ok();

            assertThat(reply.worker()).isEqualTo(workers.names().get(2)).isEqualTo(reply.decision("worker"));
            assertThat(envoy.log()).doesNotContainIgnoringCase("deprecated");
        }
    }
}
