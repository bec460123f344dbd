package io.warmpath.e2e.soak;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.JvmMemory;
import io.warmpath.e2e.harness.Metrics;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Warmpath with little memory, and just after it has started. */
@Tag("soak")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class PressureIT {
    private static final String FILLER = Conversation.freshWords(66_000);
    private static final AtomicLong PROMPTS = new AtomicLong();

    /** 400 KB for each repeat, and no block in common with any other prompt. */
    private static String coldPrompt(int repeats) {
        return "{\"model\":\"chat\",\"messages\":[{\"role\":\"user\",\"content\":\"" + PROMPTS.incrementAndGet() + " "
                + FILLER.substring(0, 400_000).repeat(repeats) + "\"}]}";
    }

    private static Deployment.Setup asShipped(ScriptedWorkers workers) {
        return new Deployment.Setup("workers:\n" + workers.entries()).deadline(RoutingSettings.DEFAULT_DEADLINE);
    }

    @ParameterizedTest
    @EnumSource(BodyMode.class)
    void theFirstHundredRequestsMeetEnvoysTimeout(BodyMode mode) throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(4);
                Deployment deployment = asShipped(workers).start()) {
            Client client = deployment.client(mode);
            for (int burst = 0; burst < 10; burst++) {
                List<CompletableFuture<Reply>> replies = Stream.generate(
                                () -> client.postAsync(Client.CHAT, coldPrompt(1)))
                        .limit(10)
                        .toList();
                assertThat(replies)
                        .extracting(reply -> reply.join().ok().decision("worker"))
                        .doesNotContainNull();
            }
            System.out.println(mode + ": of the first 100, "
                    + deployment.metrics().requests("deadline") + " ran into the routing deadline");
            deployment.assertLeftClean();
        }
    }

    @ParameterizedTest
    @EnumSource(BodyMode.class)
    void fiveThousandOpenStreamsFitHalfAGibibyte(BodyMode mode) throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(8);
                Deployment deployment = asShipped(workers)
                        .jvm("-Xmx448m", "-XX:MaxDirectMemorySize=64m", "-XX:+ExitOnOutOfMemoryError")
                        .start()) {
            workers.answerWith(call -> call.discardBody().startStream().send("first"));
            Client client = deployment.client(mode);
            JvmMemory idle = deployment.server().memory();
            for (int open = 1; open <= 5000; open++) {
                client.open(Client.CHAT, coldPrompt(1)).awaitText("first");
                if (open == 500 || open == 5000) {
                    JvmMemory now = deployment.server().memory();
                    System.out.println(mode + ": " + open + " streams take " + (now.bytesAbove(idle) >> 20)
                            + " MiB more than none; " + now);
                }
            }

            Metrics metrics = deployment.metrics();
            assertThat(metrics.load()).isEqualTo(5000);
            assertThat(metrics.bytesHeld()).isZero();
            assertThat(metrics.sum("warmpath_requests_total", "mode", "tokens")).isEqualTo(5000);
            deployment.assertLeftClean();
        }
    }

    @ParameterizedTest
    @EnumSource(BodyMode.class)
    void thousandsWhoHangUpAtOnceCutNobodyElse(BodyMode mode) throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(8);
                Deployment deployment = asShipped(workers).start()) {
            workers.answerWith(call -> call.discardBody().startStream().send("first"));
            Envoy envoy = deployment.envoy(mode);
            Client staying = new Client(envoy.client().address());
            for (int open = 0; open < 3000; open++) {
                (open % 200 == 0 ? staying : envoy.client())
                        .open(Client.CHAT, new Conversation().body())
                        .awaitText("first");
            }

            signalEnvoy("-STOP");
            envoy.client().hangUp();
            signalEnvoy("-CONT");

            eventually(() -> assertThat(deployment.metrics().load()).isLessThanOrEqualTo(15));
            assertThat(envoy.stat("cluster.warmpath.http2.outbound_control_flood"))
                    .isZero();
            deployment.server().awaitOpenStreams(15);
            staying.hangUp();
            deployment.assertLeftClean();
        }
    }

    private static void signalEnvoy(String signal) throws Exception {
        ProcessHandle envoy = ProcessHandle.current()
                .children()
                .filter(child -> child.info().command().orElse("").contains("envoy"))
                .findAny()
                .orElseThrow();
        assertThat(new ProcessBuilder("kill", signal, Long.toString(envoy.pid()))
                        .start()
                        .waitFor())
                .isZero();
    }

    @ParameterizedTest
    @EnumSource(BodyMode.class)
    void aFloodOfLargeColdPromptsIsShed(BodyMode mode) throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(4);
                Deployment deployment = asShipped(workers)
                        .jvm("-Xmx256m", "-XX:MaxDirectMemorySize=256m", "-XX:+ExitOnOutOfMemoryError")
                        .start()) {
            workers.answerWith(call -> call.discardBody().reply(200, "{}"));
            Client client = deployment.client(mode);
            double calm = smallRequests(client, 300, Duration.ZERO).routed();

            AtomicBoolean flooding = new AtomicBoolean(true);
            ExecutorService threads = Executors.newCachedThreadPool();
            List<Future<?>> floods = IntStream.range(0, 16)
                    .<Future<?>>mapToObj(i -> threads.submit(() -> {
                        while (flooding.get()) {
                            client.chat(coldPrompt(i % 8 == 0 ? 40 : 5)).ok();
                        }
                        return null;
                    }))
                    .toList();
            eventually(() ->
                    assertThat(deployment.metrics().requests("over_budget")).isGreaterThan(20));
            MedianMillis flooded = smallRequests(client, 50, Duration.ofMillis(100));
            flooding.set(false);
            for (Future<?> flood : floods) {
                flood.get();
            }
            threads.shutdown();

            Metrics metrics = deployment.metrics();
            System.out.printf(
                    Locale.ROOT,
                    "%s: a small request's median is %.1f ms in calm and %.1f ms in the flood, or %.1f past Warmpath; %d over budget, %d past the deadline, of %d%n",
                    mode,
                    calm,
                    flooded.routed(),
                    flooded.bypassing(),
                    metrics.requests("over_budget"),
                    metrics.requests("deadline"),
                    metrics.sum("warmpath_requests_total"));
            deployment.server().awaitIdle();
            assertThat(deployment.server().log()).doesNotContain("OutOf");
            assertThat(client.chat(coldPrompt(1)).ok().decision("mode")).isEqualTo("tokens");
        }
    }

    private record MedianMillis(double routed, double bypassing) {}

    /** The two kinds take turns, with pauses, so that both meet the same moments of a flood. */
    private static MedianMillis smallRequests(Client client, int count, Duration pause) throws Exception {
        double[] routed = new double[count];
        double[] bypassing = new double[count];
        for (int i = 0; i < count; i++) {
            routed[i] = millisAfter(pause, client, Client.CHAT);
            bypassing[i] = millisAfter(pause, client, "/health");
        }
        Arrays.sort(routed);
        Arrays.sort(bypassing);
        return new MedianMillis(routed[count / 2], bypassing[count / 2]);
    }

    private static double millisAfter(Duration pause, Client client, String path) throws Exception {
        Thread.sleep(pause.toMillis());
        long start = System.nanoTime();
        client.post(path, new Conversation().body()).ok();
        return (double) (System.nanoTime() - start) / 1e6;
    }
}
