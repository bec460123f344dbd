package io.warmpath.server.cli;

import io.warmpath.server.demo.Demo;
import io.warmpath.server.observe.Logs;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the {@link Demo}. A signal interrupts it, and the JVM waits while it stops what it has started. */
@Command(
        name = "demo",
        description = "Compares round-robin with Warmpath, on simulated workers behind a real Envoy.",
        sortOptions = false)
final class DemoCommand extends Subcommand {
    private static final int MAX_SECONDS = 3600;
    private static final int CLEAN_UP_SECONDS = 5;

    @Option(names = "--stay", description = "Keep Envoy, Warmpath and the workers running afterwards, until Ctrl-C.")
    private boolean stay;

    @Option(names = "--port", paramLabel = "PORT", description = "Where Envoy listens, on 127.0.0.1. Default: any.")
    private int port;

    @Option(names = "--seconds", paramLabel = "N", description = "Length of each run. Default: ${DEFAULT-VALUE}.")
    private int seconds = 20;

    @Option(
            names = "--prefill-workers",
            paramLabel = "N",
            description = "In Warmpath's run, let this many of the workers only prefill. Default: none.")
    private int prefillWorkers;

    @Option(
            names = "--tokenizer",
            paramLabel = "NAME|DIR",
            description = "A Hugging Face name or a folder. Default: ${DEFAULT-VALUE}.")
    private String tokenizer = "HuggingFaceTB/SmolLM2-135M-Instruct";

    @Override
    public Integer call() throws IOException, InterruptedException {
        Flags.requireWithin("--seconds", seconds, 1, MAX_SECONDS);
        Flags.requireWithin("--port", port, 0, 65535);
        Flags.requireWithin("--prefill-workers", prefillWorkers, 0, Demo.Options.MOST_PREFILL_WORKERS);
        // The server's log lines about its workers would bury the demo's output.
        Logs.warningsOnly();

        Thread demo = Thread.currentThread();
        CompletableFuture<Boolean> cleanedUp = new CompletableFuture<>();
        Thread onSignal = new Thread(
                () -> {
                    demo.interrupt();
                    cleanedUp
                            .completeOnTimeout(false, CLEAN_UP_SECONDS, TimeUnit.SECONDS)
                            .join();
                },
                "demo-stop");
        Runtime.getRuntime().addShutdownHook(onSignal);
        try {
            Demo.run(new Demo.Options(tokenizer, Duration.ofSeconds(seconds), port, stay, prefillWorkers), out());
        } catch (IOException | InterruptedException | RuntimeException e) {
            // Ctrl-C reaches Envoy and pip too, and a failure for that reason needs no report.
            if (!isExiting(onSignal)) {
                throw e;
            }
        } finally {
            cleanedUp.complete(true);
        }
        return 0;
    }

    private static boolean isExiting(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
            return false;
        } catch (IllegalStateException exiting) {
            return true;
        }
    }
}
