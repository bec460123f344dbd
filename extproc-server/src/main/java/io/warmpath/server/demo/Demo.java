package io.warmpath.server.demo;

import io.warmpath.server.WarmpathServer;
import io.warmpath.server.engine.hub.ModelHub;
import io.warmpath.simulation.workload.ChatWorkload;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.BiConsumer;

/** Sends the same conversations through Envoy twice, by round-robin and by Warmpath, to new workers each time. */
public final class Demo {
    private static final int USERS = 32;
    private static final long SEED = 1;
    private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(4);

    /**
     * What the user chose.
     *
     * @param tokenizer a folder or a hub name
     * @param length of each of the two runs
     * @param port where Envoy listens in Warmpath's run; 0 for any
     * @param stay whether that run's servers keep running until the thread is interrupted
     * @param prefillWorkers how many of that run's workers only prefill
     */
    public record Options(String tokenizer, Duration length, int port, boolean stay, int prefillWorkers) {
        public static final int MOST_PREFILL_WORKERS = Stack.WORKERS - 1;
    }

    private final Options options;
    private final Report report;
    private final Path envoyBinary;
    private final Path tokenizer;

    private Demo(Options options, Report report, Path envoyBinary, Path tokenizer) {
        this.options = options;
        this.report = report;
        this.envoyBinary = envoyBinary;
        this.tokenizer = tokenizer;
    }

    public static void run(Options options, PrintWriter out) throws IOException, InterruptedException {
        EnvoyProcess.requireFree(Stack.loopback(options.port()));
        Report report = new Report(out);
        Path envoyBinary = EnvoyBinary.find(out);
        report.parts(envoyBinary, options.tokenizer());
        Demo demo = new Demo(options, report, envoyBinary, tokenizerFolder(options.tokenizer()));
        report.introduction(USERS);
        demo.warmUp();
        demo.compareWith(demo.roundRobin());
    }

    private static Path tokenizerFolder(String name) throws IOException {
        try {
            return new ModelHub(System.getenv()).folderFor(name);
        } catch (IOException e) {
            throw new IOException(
                    e.getMessage() + ". --tokenizer takes any folder with a tokenizer.json and a chat template.", e);
        }
    }

    /** Otherwise whichever run came first would pay for loading and compiling the code that both use. */
    private void warmUp() throws IOException, InterruptedException {
        report.heading("Warming up the JVM");
        try (Stack stack = new Stack(envoyBinary, tokenizer)) {
            stack.startWorkers();
            Duration length = options.length().compareTo(LONGEST_WARM_UP) < 0 ? options.length() : LONGEST_WARM_UP;
            send(stack.startEnvoy(stack.startWarmpath(options.prefillWorkers()), 0), length, (passed, results) -> {});
        }
    }

    private Results roundRobin() throws IOException, InterruptedException {
        report.heading("Round-robin");
        try (Stack stack = new Stack(envoyBinary, tokenizer)) {
            stack.startWorkers();
            return send(stack.startRoundRobinEnvoy(), options.length(), report::progress);
        }
    }

    private void compareWith(Results roundRobin) throws IOException, InterruptedException {
        report.heading(
                options.prefillWorkers() == 0
                        ? "Warmpath"
                        : "Warmpath, with " + options.prefillWorkers() + " of the workers for prefill");
        try (Stack stack = new Stack(envoyBinary, tokenizer)) {
            stack.startWorkers();
            WarmpathServer warmpath = stack.startWarmpath(options.prefillWorkers());
            Stack.Gateway gateway = stack.startEnvoy(warmpath, options.port());
            report.comparison(roundRobin, send(gateway, options.length(), report::progress));
            if (!options.stay()) {
                report.mentionStay();
                return;
            }
            report.invitation(gateway.chatUrl(), warmpath.metricsAddress());
            int status = gateway.envoy().awaitExit();
            throw new IOException("Envoy exited with status " + status + ". Its log:\n"
                    + gateway.envoy().log());
        }
    }

    private static Results send(Stack.Gateway gateway, Duration length, BiConsumer<Duration, Results> progress)
            throws IOException, InterruptedException {
        ChatClient client = new ChatClient(gateway.chatUrl(), Stack.MODEL);
        return Traffic.send(client, new ChatWorkload(USERS, SEED), length, progress);
    }
}
