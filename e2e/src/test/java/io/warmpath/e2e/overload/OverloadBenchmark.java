package io.warmpath.e2e.overload;

import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Locale;

/**
 * Chat beside two batch classes that offer twice what the fleet can do, through a real Envoy. Run it with {@code
 * benchmarks/overload}. It exits with 1 if a goal is missed, or if no request waited.
 */
final class OverloadBenchmark {
    private static final int WORKERS = 8;
    private static final int CHAT_USERS = 32;

    /** As for a larger model. At full speed, the load alone would starve a small machine that also runs the router. */
    private static final Timing THIRD_SPEED = Timing.GPU.faster(1 / 3.0, 1 / 3.0);

    private static final EngineSpec ENGINE =
            new EngineSpec(16, 32_000, 256, Integer.getInteger("stepTokens", 2048), THIRD_SPEED);
    private static final Duration LENGTH = Duration.ofSeconds(Long.getLong("seconds", 60));
    private static final int BATCH_TOKENS = Integer.getInteger("batchTokens", 3000);
    private static final boolean BATCH_STREAMS = !Boolean.getBoolean("unstreamedBatch");
    private static final double QUANTA_RATIO = 3;

    private final String classes;
    private final BodyMode mode;
    private boolean missed;

    private OverloadBenchmark(BodyMode mode) throws IOException {
        this.mode = mode;
        // The example's batch class, and a second like it with a larger quantum.
        String example = Files.readString(Assets.root().resolve("examples/policy-classes.yaml"));
        String second = example.substring(example.indexOf("  - name: batch"))
                .replace("name: batch", "name: " + Traffic.FAVOURED)
                .replace("quantum: 1000", "quantum: " + Math.round(1000 * QUANTA_RATIO));
        this.classes = "admission: {policy_classes: '" + Files.writeString(Jar.scratchFile(".yaml"), example + second)
                + "'}\n";
    }

    public static void main(String[] modes) throws Exception {
        boolean missed = false;
        for (String mode : modes) {
            OverloadBenchmark benchmark = new OverloadBenchmark(BodyMode.valueOf(mode.toUpperCase(Locale.ROOT)));
            benchmark.compare();
            missed |= benchmark.missed;
        }
        System.exit(missed ? 1 : 0);
    }

    private void compare() throws Exception {
        System.out.printf(
                "%n%-20s %9s %9s %10s %8s %9s%n", mode, "chat p50", "chat p99", "tokens/s", "waited", "rejected");
        Tally alone = run("chat alone", classes, false);
        Tally unqueued = run("no classes", "", true);
        Tally queued = run("with classes", classes, true);
        double slowdown = queued.chatFirstTokenMillis(0.99) / alone.chatFirstTokenMillis(0.99);
        double throughput = queued.tokensPerSecond() / unqueued.tokensPerSecond();
        double shares = queued.promptTokens(Traffic.FAVOURED) / queued.promptTokens(Traffic.BATCH) / QUANTA_RATIO;
        judge("chat's p99 over its p99 alone", slowdown, slowdown <= 2);
        judge("throughput over that with no classes", throughput, throughput > 0.9);
        judge("batch classes' ratio over their quanta's", shares, Math.abs(shares - 1) <= 0.05);
        judge("share of batch requests that waited", queued.batchWaitedShare(), queued.batchWaitedShare() > 0.99);
        judge("requests that failed", queued.failures(), queued.failures() == 0);
    }

    private void judge(String figure, double value, boolean met) {
        System.out.printf(Locale.ROOT, "  %-42s %7.3f  %s%n", figure, value, met ? "ok" : "MISSED");
        missed |= !met;
    }

    private Tally run(String name, String admission, boolean withBatch) throws Exception {
        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, WORKERS, null, ENGINE);
                Deployment deployment = new Deployment("workers:\n" + workers.entries("") + admission)) {
            deployment.awaitUsable(workers.names());
            Traffic traffic = new Traffic(deployment.client(mode).address(), LENGTH);
            traffic.addChat(CHAT_USERS);
            if (withBatch) {
                double capacity = WORKERS * ENGINE.timing().prefillTokensPerSecond() / BATCH_TOKENS;
                traffic.addBatch(Traffic.BATCH, capacity, BATCH_TOKENS, BATCH_STREAMS);
                traffic.addBatch(Traffic.FAVOURED, capacity, BATCH_TOKENS, BATCH_STREAMS);
            }
            Tally tally = traffic.send();
            deployment.envoy(mode).assertDidNotFailOpen();
            System.out.printf(
                    Locale.ROOT,
                    "%-20s %9.0f %9.0f %10.0f %8d %9d%n",
                    name,
                    tally.chatFirstTokenMillis(0.5),
                    tally.chatFirstTokenMillis(0.99),
                    tally.tokensPerSecond(),
                    tally.waited(),
                    tally.rejected());
            return tally;
        }
    }
}
