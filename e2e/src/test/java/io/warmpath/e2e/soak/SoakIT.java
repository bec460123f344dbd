package io.warmpath.e2e.soak;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.JvmMemory;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.simulation.worker.SimulatedWorker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Traffic in both body modes under a steady rain of faults, for {@code -Dsoak.minutes}. */
@Tag("soak")
@ParameterizedClass(name = "with {0} prefill workers")
@ValueSource(ints = {0, 2})
class SoakIT {
    private static final int DECODERS = 4;
    private static final Duration LENGTH = Duration.ofMinutes(Long.getLong("soak.minutes", 20));
    private static final long LEVEL_BYTES = 24 << 20;

    private interface Activity {
        void once(RandomGenerator random) throws Exception;
    }

    private final Map<String, LongAdder> counts = new ConcurrentSkipListMap<>();
    private final List<CuttableLink> links = new ArrayList<>();
    private final List<Client> clients = new ArrayList<>();

    @Parameter
    int prefillers;

    private SimulatedWorkers engines;
    private ScriptedWorkers echoes;
    private Deployment deployment;

    @BeforeEach
    void start() throws Exception {
        engines = new SimulatedWorkers(
                Workers.MODEL, DECODERS + prefillers, null, EngineSpec.DEFAULT.withTiming(Timing.GPU.faster(20, 20)));
        echoes = new ScriptedWorkers("echo", 2);
        StringBuilder entries = new StringBuilder();
        for (SimulatedWorker engine : engines.all()) {
            links.add(new CuttableLink(engine.eventPort()));
            entries.append("- {address: '%s', kv_events: %d, kv_replay: %d, role: %s}\n"
                    .formatted(
                            engine.name(),
                            links.get(links.size() - 1).port(),
                            engine.replayPort(),
                            links.size() > DECODERS ? "prefill" : "decode"));
        }
        // Echoes have a pool of their own, so that Envoy sends them nothing else when Warmpath knows too little to
        // steer.
        deployment = new Deployment.Setup("workers:\n" + entries + "pools:\n  echo:\n    host: test\n    workers:\n"
                        + echoes.entries().indent(4) + "limits: {segment_cache_mib: 4}\n")
                .routing(prefillers == 0 ? "" : "prefill_exchange: direct, remote_prefill_tokens: 150")
                .start();
        for (BodyMode mode : BodyMode.values()) {
            clients.add(deployment.client(mode));
        }
    }

    @AfterEach
    void stop() throws IOException {
        deployment.close();
        engines.close();
        echoes.close();
        for (CuttableLink link : links) {
            link.close();
        }
    }

    @Test
    @Timeout(value = 3, unit = TimeUnit.HOURS)
    void itEndsWithNothingAlteredLeakedOrGrown() throws Exception {
        List<JvmMemory> memory = new ArrayList<>();
        for (int quarter = 0; quarter < 4; quarter++) {
            echoes.reset();
            echoes.answerWith(call -> {
                byte[] body = call.body();
                call.discardBody().reply(200, "application/octet-stream", body);
            });
            run(
                    quarter,
                    LENGTH.dividedBy(4),
                    List.of(
                            this::converse,
                            this::converse,
                            this::echo,
                            this::readSlowly,
                            this::hangUp,
                            this::injectFault));
            deployment.server().awaitIdle();
            memory.add(deployment.server().memory());
        }
        deployment
                .metrics()
                .page()
                .lines()
                .filter(line -> line.startsWith("warmpath_prefill_legs_total"))
                .forEach(System.out::println);
        System.out.println("Soak: " + counts + "; memory after each quarter: " + memory);

        assertIndexEqualsCaches();
        assertThat(deployment.metrics().sumOrZero("warmpath_prefill_legs_total", "result", "ok") > 0)
                .isEqualTo(prefillers > 0);
        deployment.assertLeftClean();
        assertThat(memory.get(3).bytesAbove(memory.get(1))).isLessThan(LEVEL_BYTES);
        assertThat(deployment.metrics().sum("warmpath_kv_event_faults_total", "kind", "restart"))
                .isPositive();
    }

    private static void run(int seed, Duration length, List<Activity> activities) throws Exception {
        long start = System.nanoTime();
        SplittableRandom seeds = new SplittableRandom(seed);
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<?>> running = new ArrayList<>();
        for (Activity activity : activities) {
            RandomGenerator random = seeds.split();
            running.add(threads.submit(() -> {
                while (System.nanoTime() - start < length.toNanos()) {
                    activity.once(random);
                    Thread.sleep(random.nextInt(200));
                }
                return null;
            }));
        }
        threads.shutdown();
        for (Future<?> activity : running) {
            activity.get();
        }
    }

    private void count(String what) {
        counts.computeIfAbsent(what, unused -> new LongAdder()).increment();
    }

    private Client anyClient(RandomGenerator random) {
        return clients.get(random.nextInt(clients.size()));
    }

    /** Only a worker that is killed may fail a request. */
    private void converse(RandomGenerator random) throws Exception {
        Conversation chat = new Conversation(Workers.MODEL, "Answer briefly.", random.nextInt(100, 3000));
        for (int turn = 0; turn < 4; turn++) {
            try {
                Reply reply = anyClient(random)
                        .chat(chat.nextTurn(200).request().put("max_tokens", 20).toString());
                count("chats with status " + reply.status());
                assertThat(reply.status()).isIn(200, 503);
                if (reply.status() == 200 && "events".equals(reply.decision("mode"))) {
                    assertThat(reply.enginePromptTokens()).isEqualTo(reply.predictedPromptTokens());
                }
            } catch (IOException cut) {
                count("chats cut");
            }
        }
    }

    private static String toEcho(RandomGenerator random, int maxWords) {
        return new Conversation("echo", "Répète.", random.nextInt(1, maxWords)).body();
    }

    private void echo(RandomGenerator random) throws Exception {
        byte[] body = toEcho(random, 60_000).getBytes(UTF_8);
        if (random.nextInt(4) == 0) {
            body[random.nextInt(body.length)] = (byte) 0xFF;
        }
        assertThat(anyClient(random)
                        .post(Client.CHAT, body, "host", "test")
                        .ok()
                        .bytes())
                .isEqualTo(body);
        count("echoes");
    }

    private void readSlowly(RandomGenerator random) throws Exception {
        String body = "{\"model\":\"echo\",\"padding\":\"" + Conversation.freshWords(500_000) + "\"}";
        try (Connection connection = anyClient(random).open(Client.RESPONSES, body)) {
            Thread.sleep(random.nextInt(1000, 4000));
            assertThat(connection.body().equals(body))
                    .as("the echo is what was sent")
                    .isTrue();
        }
        count("slow reads");
    }

    private void hangUp(RandomGenerator random) throws Exception {
        // A split request is also left during its prefill.
        String body = prefillers > 0 && random.nextBoolean()
                ? new Conversation(Workers.MODEL, "Answer briefly.", 20_000).body()
                : toEcho(random, 20_000);
        Connection connection = anyClient(random).startUpload(Client.CHAT, body.getBytes(UTF_8).length);
        connection.write(random.nextBoolean() ? body : body.substring(0, random.nextInt(body.length())));
        Thread.sleep(random.nextInt(prefillers > 0 ? 80 : 10));
        connection.abort();
        count("hang-ups");
    }

    private void injectFault(RandomGenerator random) throws Exception {
        int victim = random.nextInt(links.size());
        switch (random.nextInt(4)) {
            case 0 -> {
                engines.all().get(victim).close();
                Thread.sleep(random.nextInt(3000));
                engines.restart(victim);
                count("worker restarts");
            }
            case 1 -> {
                links.get(victim).setCut(true);
                flood(victim, 10);
                links.get(victim).setCut(false);
                count("event gaps");
            }
            case 2 -> {
                flood(victim, 60);
                count("event floods");
            }
            default -> {
                echoes.setCondition(ScriptedWorkers.Condition.SILENT);
                Thread.sleep(random.nextInt(9000));
                echoes.setCondition(ScriptedWorkers.Condition.WELL);
                count("stalled scrapes");
            }
        }
        Thread.sleep(2000);
    }

    /** Past the gateway, so that events are Warmpath's only news. */
    private void flood(int victim, int prompts) throws Exception {
        Client direct = new Client(engines.all().get(victim).address());
        for (int i = 0; i < prompts; i++) {
            direct.chat(new Conversation(Workers.MODEL, "Answer briefly.", 8000).body())
                    .ok();
        }
    }

    /** By the number of blocks, and by what each engine finds of prompts that it has partly evicted. */
    private void assertIndexEqualsCaches() throws Exception {
        for (SimulatedWorker engine : engines.all()) {
            eventually(() -> assertThat(deployment.metrics().sum("warmpath_worker_blocks", "worker", engine.name()))
                    .isEqualTo(engine.cachedBlocks()));
        }
        List<String> prompts = Stream.generate(() -> new Conversation(Workers.MODEL, "Answer briefly.", 6000).body())
                .limit(44)
                .toList();
        for (int pass = 0; pass < 2; pass++) {
            for (String prompt : prompts) {
                Reply reply = clients.get(0).chat(prompt).ok();
                // A decode worker counts what it was handed as cached.
                if (reply.decision("prefill-worker") == null) {
                    assertThat(reply.predictedCachedTokens()).isEqualTo(reply.engineCachedTokens());
                } else {
                    assertThat(reply.engineCachedTokens()).isEqualTo(reply.enginePromptTokens() - 1);
                }
                Thread.sleep(100);
            }
        }
    }
}
