package io.warmpath.server.cli;

import io.warmpath.server.config.PolicyClassFile;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.bench.BenchSettings;
import io.warmpath.simulation.bench.Corpus;
import io.warmpath.simulation.bench.SelectionBench;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "selection",
        description = "Replays sessions through selection and the index at fleet scale, in real time, and prints JSON.",
        sortOptions = false)
final class SelectionBenchCommand extends Subcommand {
    private static final int SESSIONS = 20_000;

    /** The index, the workers' own pools, and room to collect. */
    private static final long BYTES_PER_BLOCK = 120;

    @Option(
            names = "--corpus",
            paramLabel = "FILE",
            description = "A Mooncake trace. If the file is missing, agents' sessions are generated into it.")
    private Path corpus = Path.of("selection-corpus.jsonl");

    @Option(names = "--workers", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
    private int workers = 2048;

    @Option(
            names = "--blocks",
            paramLabel = "N",
            description = "Blocks of 16 tokens in each cache. Default: ${DEFAULT-VALUE}.")
    private int blocks = 4096;

    @Option(
            names = "--lanes",
            paramLabel = "N",
            description = "Requests that run at once. Default: two for each worker.")
    private @Nullable Integer lanes;

    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Requests a second, or 0 to saturate the router. Default: ${DEFAULT-VALUE}.")
    private int rate = 2000;

    @Option(
            names = "--in-flight",
            paramLabel = "N",
            description = "Decisions open at once in saturation. Default: ${DEFAULT-VALUE}.")
    private int inFlight = 512;

    @Option(names = "--threads", paramLabel = "N", description = "Threads that select. Default: ${DEFAULT-VALUE}.")
    private int threads = 1;

    @Option(names = "--warm-up", paramLabel = "SECONDS", description = "Default: ${DEFAULT-VALUE}.")
    private int warmUp = 30;

    @Option(names = "--seconds", paramLabel = "N", description = "The measured window. Default: ${DEFAULT-VALUE}.")
    private int seconds = 30;

    @Option(names = "--policy", paramLabel = "NAME", description = "Default: warmpath.")
    private PolicyName policy = PolicyName.WARMPATH;

    @Option(names = "--policy-classes", paramLabel = "FILE", description = "Queues, as for serve. Default: none.")
    private @Nullable Path policyClasses;

    @Override
    public Integer call() throws IOException {
        BenchSettings settings = settings();
        if (!Files.exists(corpus)) {
            err().println("Generating " + corpus);
            try {
                Corpus.generate(corpus, SESSIONS, 1);
            } catch (IOException e) {
                throw new IOException(corpus + ": cannot be written: " + e, e);
            }
        }
        out().println(SelectionBench.run(settings, Corpus.read(corpus)).json().toPrettyString());
        out().flush();
        return 0;
    }

    private BenchSettings settings() {
        int running = lanes != null ? lanes : 2 * workers;
        Flags.requireWithin("--workers", workers, 1, 4096);
        Flags.requireWithin("--blocks", blocks, 1, 1 << 23);
        Flags.requireWithin("--lanes", running, 1, 100_000);
        Flags.requireWithin("--rate", rate, 0, 1_000_000);
        Flags.requireWithin("--in-flight", inFlight, 1, 100_000);
        Flags.requireWithin("--threads", threads, 1, 256);
        Flags.requireWithin("--warm-up", warmUp, 0, 3600);
        Flags.requireWithin("--seconds", seconds, 1, 3600);
        long neededMib = (BYTES_PER_BLOCK * workers * blocks) >> 20;
        if (neededMib > Runtime.getRuntime().maxMemory() >> 20) {
            throw new InvalidSettingException(
                    "these caches need a heap of " + neededMib + " MiB: lower --blocks or --workers, or raise -Xmx");
        }
        ClassProfile classes = policyClasses == null
                ? null
                : PolicyClassFile.read(policyClasses).root();
        return new BenchSettings(
                workers,
                blocks,
                running,
                rate,
                inFlight,
                threads,
                Duration.ofSeconds(warmUp),
                Duration.ofSeconds(seconds),
                policy,
                AdmissionSettings.of(classes, AdmissionSettings.OFF.batchTokens()));
    }
}
