package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.api.Mode;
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
import java.util.concurrent.LinkedBlockingQueue;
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
                new MonitorContext(() -> config, client, tokens, events, null, Set.of()),
                fleet,
                config.workers().get(0));
        worker = fleet.workers().get(0);
    }

    @AfterEach
    void stop() {
        engine.close();
        tokens.close();
        client.close();
        events.close();
    }

    private void serve(Path root) {
        engine.put("/v1/models", 200, "{\"data\":[{\"id\":\"m\",\"root\":\"" + root + "\"}]}");
    }

    private void pollUntil(BooleanSupplier condition) throws InterruptedException {
        for (int i = 0; i < 3000 && !condition.getAsBoolean(); i++) {
            monitor.tick();
            Thread.sleep(10);
        }
        assertThat(condition.getAsBoolean()).isTrue();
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
        Function<RequestFormat, int[]> ask =
                api -> tokenizer.tokenize(worker.id(), api, UTF_8.encode("{}")).join();
        engine.put("/v1/completions/render", 200, "[{\"token_ids\":[1,2],\"more\":{}},{\"token_ids\":[9]}]");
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
    void anEndlessAnswerIsCutOff() {
        engine.put("/metrics", 200, "#".repeat(33 << 20));

        assertThatThrownBy(() -> client.get(engine.address(), "/metrics").join())
                .hasMessageContaining("over 32 MiB");
    }
}
