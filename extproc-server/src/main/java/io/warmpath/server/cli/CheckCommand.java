package io.warmpath.server.cli;

import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.PolicyClassFile;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.server.engine.Diagnosis;
import io.warmpath.server.engine.EngineClient;
import io.warmpath.server.engine.Finding;
import io.warmpath.server.engine.TokenSources;
import io.warmpath.server.engine.hub.ModelHub;
import io.warmpath.server.runtime.Threads;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "check",
        description =
                "Validates a --config or --policy-classes file, or says what works on live --workers and what would fix the rest.")
final class CheckCommand implements Callable<Integer> {
    private static final int WORKERS_AT_ONCE = 16;

    @Mixin
    private FleetOptions fleet = new FleetOptions();

    @Option(names = "--live", description = "Also diagnose the workers that the --config file lists.")
    private boolean live;

    @Spec
    private CommandSpec command = CommandSpec.create();

    @Override
    public Integer call() {
        PrintWriter out = command.commandLine().getOut();
        Path lone = fleet.lonePolicyClasses();
        if (lone != null && !live) {
            PolicyClassFile classes = PolicyClassFile.read(lone);
            classes.warnings().forEach(warning -> out.println("Warning: " + warning));
            out.print(ClassSummary.of(classes.root(), classes.models()));
            out.println("The policy classes are valid.");
            return 0;
        }
        ServerConfig config = fleet.read();
        config.warnings().forEach(warning -> out.println("Warning: " + warning));
        SegmentCache noCache = new SegmentCache(0, new SplittableRandom());
        try (TokenSources tokens = TokenSources.quiet(new ModelHub(System.getenv()), noCache)) {
            TokenSources.await(tokens.loadNamedFiles(config));
            if (live || fleet.listsWorkers()) {
                return diagnose(config, tokens, out);
            }
        }
        out.println("The configuration is valid. Add --live to try its workers.");
        return 0;
    }

    private static int diagnose(ServerConfig config, TokenSources tokens, PrintWriter out) {
        ExecutorService threads = Executors.newFixedThreadPool(WORKERS_AT_ONCE, Threads.named("check"));
        try (EngineClient client = new EngineClient(System.getenv())) {
            Map<WorkerConfig, CompletableFuture<List<Finding>>> diagnoses = new LinkedHashMap<>();
            for (WorkerConfig server : config.workers()) {
                diagnoses.put(
                        server,
                        CompletableFuture.supplyAsync(new Diagnosis(config, server, client, tokens)::run, threads));
            }
            diagnoses.forEach((server, findings) -> print(server, findings.join(), out));
            long faulty = diagnoses.values().stream()
                    .filter(findings ->
                            findings.join().stream().anyMatch(finding -> finding.verdict() == Finding.Verdict.FAULT))
                    .count();
            out.println(
                    faulty == 0 ? "No faults." : "Workers with faults: " + faulty + " of " + diagnoses.size() + ".");
            return faulty == 0 ? 0 : 1;
        } finally {
            threads.shutdownNow();
        }
    }

    private static void print(WorkerConfig server, List<Finding> findings, PrintWriter out) {
        out.println(Addresses.text(server.address()));
        for (Finding finding : findings) {
            String verdict = finding.verdict() == Finding.Verdict.FAULT
                    ? "FAULT"
                    : finding.verdict().name().toLowerCase(Locale.ROOT);
            out.printf("  %-5s  %-7s  %s%n", verdict, finding.subject(), finding.detail());
        }
        out.println();
    }
}
