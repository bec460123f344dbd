package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.api.Mode;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.index.MemoryBudget;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.server.config.ConfigReader;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.engine.events.KvEventService;
import io.warmpath.server.engine.hub.ModelHub;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.event.EventRecordingLogger;
import org.slf4j.event.Level;
import org.slf4j.event.SubstituteLoggingEvent;
import org.slf4j.helpers.SubstituteLogger;

class WorkerMonitorTest {
    private final Fleet fleet = new Fleet(new SplittableRandom(1), System::nanoTime, MemoryBudget.UNLIMITED);
    private final KvEventService events = new KvEventService();
    private final Queue<SubstituteLoggingEvent> tokenizerLog = new LinkedBlockingQueue<>();
    private final EngineClient client = new EngineClient(Map.of(EngineClient.API_KEY_VARIABLE, "secret"), null);

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @TempDir
    Path folder;

    private PageServer engine;
    private TokenSources tokens;
    private WorkerMonitor monitor;
    private Worker worker;

    @BeforeEach
    void start() throws IOException {
        engine = new PageServer();
        engine.requiredKey = "secret";
        serve(Assets.tokenizer("smollm2"));
        tokens = new TokenSources(
                new ModelHub(Map.of("HF_HUB_OFFLINE", "1", "HF_HOME", folder.toString())),
                new SegmentCache(0, new SplittableRandom(1)),
                Duration.ofMillis(1),
                new EventRecordingLogger(new SubstituteLogger("tokens", tokenizerLog, false), tokenizerLog));
        ServerConfig config =
                ConfigReader.read("{workers: ['" + engine.address() + "'], kv_events: {port: 0}}", "w.yaml");
        monitor = new WorkerMonitor(
                new MonitorContext(() -> config, client, tokens, events, timer, Set.of()),
                fleet,
                config.workers().get(0));
        worker = fleet.workers().get(0);
    }

    @AfterEach
    void stop() {
        monitor.close();
        engine.close();
        tokens.close();
        client.close();
        events.close();
        timer.shutdownNow();
    }

    private void serve(Path root) {
        engine.put("/v1/models", 200, "{\"data\":[{\"id\":\"m\",\"owned_by\":\"vllm\",\"root\":\"" + root + "\"}]}");
    }

    private void pollUntil(BooleanSupplier condition) throws InterruptedException {
        for (int polls = 0; !holdsBetweenChanges(monitor, condition); polls++) {
            assertThat(polls).as("polls without the condition").isLessThan(3000);
            monitor.tick();
            Thread.sleep(10);
        }
    }

    /** The monitor changes the fleet in several steps, under its lock. */
    private static boolean holdsBetweenChanges(WorkerMonitor monitor, BooleanSupplier condition) {
        synchronized (monitor) {
            return condition.getAsBoolean();
        }
    }

    private boolean is(Health health) {
        return worker.health(System.nanoTime()) == health;
    }

    @Test
    void theAddressAloneIsEnough() throws InterruptedException {
        engine.put("/metrics", 200, "vllm:cache_config_info{block_size=\"32\",num_gpu_blocks=\"80\"} 1.0");
        pollUntil(monitor::hasSettled);

        assertThat(fleet.workersFor("m").eligible(System.nanoTime())).containsExactly(worker);
        assertThat(worker.mode()).isEqualTo(Mode.TOKENS);
        assertThat(worker.blockSize()).isEqualTo(32);
        assertThat(worker.capacityTokens()).isEqualTo(2560);
    }

    @Test
    void aMissingTokenizerMeansTextModeAndOneWarningUntilItAppears() throws Exception {
        Path root = folder.resolve("inside-the-pod");
        serve(root);
        pollUntil(() -> engine.asked.size() > 60 && monitor.hasSettled());
        assertThat(fleet.workersFor("m").workers()).containsExactly(worker);
        assertThat(worker.mode()).isEqualTo(Mode.TEXT);

        Files.createSymbolicLink(root, Assets.tokenizer("smollm2"));
        pollUntil(() -> worker.mode() == Mode.TOKENS);
        assertThat(tokenizerLog)
                .filteredOn(line -> line.getLevel() == Level.WARN)
                .singleElement()
                .satisfies(line -> assertThat(line.getArguments().toString()).contains("inside-the-pod"));
    }

    @Test
    void aModelWithItsOwnEncoderIsLeftToTheWorker() throws Exception {
        Files.copy(Assets.tokenizer("smollm2").resolve("tokenizer.json"), folder.resolve("tokenizer.json"));
        Files.writeString(folder.resolve("config.json"), "{\"model_type\":\"gpt_oss\"}");
        serve(folder);
        pollUntil(monitor::hasSettled);

        assertThat(worker.profile().tokens()).isEqualTo(new TokenSource.Remote("m"));
    }

    @Test
    void anOutageOrANewProcessIsARestartButAFailedHealthCheckIsNot() throws Exception {
        engine.put("/metrics", 200, "process_start_time_seconds 100.0");
        pollUntil(monitor::hasSettled);
        long first = worker.incarnation();

        engine.put("/health", 503, "");
        pollUntil(() -> is(Health.UNWELL));
        engine.put("/health", 200, "");
        pollUntil(() -> is(Health.HEALTHY));
        assertThat(worker.incarnation()).isEqualTo(first);

        engine.put("/metrics", 200, "process_start_time_seconds 200.0");
        pollUntil(() -> worker.incarnation() == first + 1);

        int port = engine.port();
        engine.close();
        pollUntil(() -> is(Health.FAILING));
        engine.listen(port);
        pollUntil(() -> is(Health.HEALTHY) && worker.incarnation() > first + 1);
    }

    @Test
    void eachDataParallelRankIsAWorkerForAsLongAsItIsReported() throws InterruptedException {
        String rank = "vllm:num_requests_running{engine=\"%d\"} %d\n";
        engine.put("/metrics", 200, rank.formatted(0, 0) + rank.formatted(1, 5));
        pollUntil(() -> fleet.anyModel().eligible(System.nanoTime()).size() == 2
                && fleet.workers().get(1).load().requests(System.nanoTime()) == 5);
        assertThat(fleet.workers())
                .extracting(each -> each.id().rank())
                .containsExactly(OptionalInt.of(0), OptionalInt.of(1));
        assertThat(fleet.workers().get(0).load().requests(System.nanoTime())).isZero();

        engine.put("/metrics", 200, rank.formatted(0, 0));
        pollUntil(() -> fleet.workers().size() == 1
                && fleet.anyModel().eligible(System.nanoTime()).size() == 1);
        assertThat(fleet.workers().get(0).id().rank()).isEmpty();
    }

    @Test
    void tokensComeFromRenderAndElseFromTokenize() {
        EngineTokenizer tokenizer = new EngineTokenizer(client);
        Function<RequestFormat, int[]> ask = api ->
                tokenizer.tokenize(worker.id(), api, UTF_8.encode("{}"), true).join();
        engine.put("/v1/completions/render", 200, "[{\"token_ids\":[1,2],\"more\":{}},{\"token_ids\":[9]}]");
        engine.put("/v1/chat/completions/render", 403, "{\"error\":{\"type\":\"PermissionDeniedError\"}}");
        engine.put("/tokenize", 200, "{\"count\":1,\"tokens\":[3]}");
        engine.put("/v1/messages/render", 200, "{\"token_ids\":null}");

        assertThat(ask.apply(RequestFormat.COMPLETIONS)).containsExactly(1, 2);
        assertThat(ask.apply(RequestFormat.CHAT)).containsExactly(3);
        assertThat(ask.apply(RequestFormat.CHAT)).containsExactly(3);
        assertThat(engine.asked).containsOnlyOnce("/v1/chat/completions/render");
        assertThatThrownBy(() -> ask.apply(RequestFormat.MESSAGES)).hasMessageContaining("no token ids");
        assertThatThrownBy(() -> ask.apply(RequestFormat.RESPONSES)).hasMessageContaining("no endpoint");
    }

    @Test
    void aBodyThatTokenizeWouldMisreadIsNotSentThereAndAnUnknownAdapterTurnsNothingOff() {
        EngineTokenizer tokenizer = new EngineTokenizer(client);
        Function<Boolean, int[]> ask = isPlain -> tokenizer
                .tokenize(worker.id(), RequestFormat.CHAT, UTF_8.encode("{}"), isPlain)
                .join();
        engine.put("/tokenize", 200, "{\"tokens\":[3]}");
        engine.put(
                "/v1/chat/completions/render", 404, "{\"error\":{\"message\":\"The model `gone` does not exist.\"}}");
        assertThatThrownBy(() -> ask.apply(true)).hasMessageContaining("404");
        engine.put("/v1/chat/completions/render", 200, "{\"token_ids\":[1]}");
        assertThat(ask.apply(false)).containsExactly(1);
        engine.put("/v1/chat/completions/render", 404, "{\"detail\":\"Not Found\"}");
        assertThatThrownBy(() -> ask.apply(false)).hasMessageContaining("no endpoint");
        assertThat(ask.apply(true)).containsExactly(3);
    }

    @Test
    void withoutATokenizerHereTheWorkersIsUsed() throws InterruptedException {
        serve(folder.resolve("inside-the-pod"));
        engine.put("/tokenize", 200, "{\"tokens\":[3]}");
        pollUntil(() -> worker.profile().tokens().equals(new TokenSource.Remote("m")));
    }

    @Test
    void sglangNamesItsTokenizerAndAllItsRanksAndIsNotMadeToGenerate() throws InterruptedException {
        engine.put("/v1/models", 200, "{\"data\":[{\"id\":\"chat\",\"root\":\"chat\",\"owned_by\":\"sglang\"}]}");
        engine.put("/ready", 200, "");
        engine.put(
                "/server_info",
                200,
                "{\"dp_size\":4,\"nnodes\":2,\"tokenizer_path\":\"" + Assets.tokenizer("smollm2") + "\"}");
        engine.put(
                "/metrics",
                200,
                "sglang:num_running_reqs{dp_rank=\"0\"} 0\nsglang:page_size{dp_rank=\"0\"} 64\nsglang:num_running_reqs{dp_rank=\"1\"} 0\n");
        monitor.tick();
        for (int i = 0; i < 3000 && !monitor.hasSettled(); i++) {
            Thread.sleep(10);
        }
        pollUntil(() -> fleet.anyModel().eligible(System.nanoTime()).size() == 4);

        assertThat(fleet.workers()).map(each -> each.id().rank().getAsInt()).containsExactly(0, 1, 2, 3);
        assertThat(fleet.workers()).map(Worker::mode).containsOnly(Mode.TOKENS);
        assertThat(fleet.workers().get(3).blockSize()).isEqualTo(64);
        assertThat(engine.asked).doesNotContain("/health").containsOnlyOnce("/server_info");

        engine.put("/ready", 404, "");
        engine.put("/health", 503, "");
        pollUntil(() -> fleet.workers().get(0).health(System.nanoTime()) == Health.UNWELL);
    }

    @Test
    void anUnknownEngineIsRoutedOnTextUnlessItsMetricsNameIt() throws InterruptedException {
        engine.put(
                "/v1/models",
                200,
                "{\"data\":[{\"id\":\"m\",\"owned_by\":\"acme\",\"root\":\"" + Assets.tokenizer("smollm2") + "\"}]}");
        pollUntil(monitor::hasSettled);
        assertThat(worker.profile().engine()).isEqualTo(Engines.OTHER);
        assertThat(worker.mode()).isEqualTo(Mode.TEXT);
        assertThat(tokenizerLog).isEmpty();

        engine.put("/metrics", 200, "vllm:num_requests_running 0");
        pollUntil(() -> worker.profile().engine().equals(Engines.VLLM) && worker.mode() == Mode.TOKENS);
    }

    @Test
    void anEndlessAnswerIsCutOff() {
        engine.put("/metrics", 200, "#".repeat(33 << 20));

        assertThatThrownBy(() -> client.get(engine.address(), "/metrics").join())
                .hasMessageContaining("over 32 MiB");
    }
}
