package io.warmpath.server.cli;

import static java.util.stream.Collectors.joining;

import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.PolicyClassFile;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.server.discovery.Discovery;
import io.warmpath.server.engine.Diagnosis;
import io.warmpath.server.engine.EngineClient;
import io.warmpath.server.engine.Finding;
import io.warmpath.server.engine.TokenSources;
import io.warmpath.server.engine.hub.ModelHub;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.runtime.Threads;
import io.warmpath.server.security.Tls;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "check",
        description =
                "Validates a --config or --policy-classes file, or says what works on live --workers or through a --gateway, and what would fix the rest.")
final class CheckCommand extends Subcommand {
    private static final int WORKERS_AT_ONCE = 16;
    private static final int DISCOVERY_SECONDS = 15;

    @Mixin
    private FleetOptions fleet = new FleetOptions();

    @Option(names = "--live", description = "Also diagnose the workers that the --config file lists.")
    private boolean live;

    @Mixin
    private GatewayCheckOptions gateway = new GatewayCheckOptions();

    @Override
    public Integer call() throws IOException {
        List<Finding> links = gateway.run();
        if (links == null) {
            return checkSettings();
        }
        int status = printLinks(links, out());
        return fleet.isGiven() ? Math.max(status, checkSettings()) : status;
    }

    private static int printLinks(List<Finding> links, PrintWriter out) {
        for (Finding link : links) {
            String verdict = link.verdict() == Finding.Verdict.OFF ? "not tested" : label(link.verdict());
            out.printf("%-15s  %-10s  %s%n", link.subject(), verdict, link.detail());
        }
        String broken = links.stream()
                .filter(link -> link.verdict() == Finding.Verdict.FAULT)
                .map(Finding::subject)
                .collect(joining(", "));
        out.println(broken.isEmpty() ? "No faults." : "Broken: " + broken + ".");
        return broken.isEmpty() ? 0 : 1;
    }

    private static String label(Finding.Verdict verdict) {
        return verdict == Finding.Verdict.FAULT ? "FAULT" : verdict.name().toLowerCase(Locale.ROOT);
    }

    private int checkSettings() throws IOException {
        PrintWriter out = out();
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
        Pools.check(config);
        Stream.of(
                        config.server().tls(),
                        config.workerTls(),
                        config.replicas() == null ? null : config.replicas().tls())
                .filter(Objects::nonNull)
                .forEach(files -> new Tls(files).close());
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

    private static int diagnose(ServerConfig config, TokenSources tokens, PrintWriter out) throws IOException {
        ExecutorService threads = Executors.newFixedThreadPool(WORKERS_AT_ONCE, Threads.named("check"));
        try (Tls tls = config.workerTls() == null ? null : new Tls(config.workerTls());
                EngineClient client = new EngineClient(System.getenv(), tls == null ? null : tls.clientContext())) {
            Map<WorkerConfig, CompletableFuture<List<Finding>>> diagnoses = new LinkedHashMap<>();
            for (WorkerConfig server : discover(config, out)) {
                diagnoses.put(
                        server,
                        CompletableFuture.supplyAsync(new Diagnosis(config, server, client, tokens)::run, threads));
            }
            Finding nameless = new Finding(
                    "name", Finding.Verdict.FAULT, "It has no address. Start the worker, or correct the name.");
            config.workers().stream()
                    .filter(server -> server.lookedUp() == null)
                    .forEach(server -> diagnoses.put(server, CompletableFuture.completedFuture(List.of(nameless))));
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

    private static List<WorkerConfig> discover(ServerConfig config, PrintWriter out) throws IOException {
        List<WorkerConfig> workers = new ArrayList<>();
        for (PoolConfig pool : config.pools()) {
            CompletableFuture<List<Member>> found = new CompletableFuture<>();
            Discovery discovery = Discovery.start(pool.members(), config.eventPorts(), found::complete);
            try (discovery) {
                List<Member> members =
                        found.orTimeout(DISCOVERY_SECONDS, TimeUnit.SECONDS).join();
                members.stream()
                        .filter(member -> !member.draining())
                        .map(Member::worker)
                        .forEach(workers::add);
                if (members.stream().allMatch(Member::draining)) {
                    out.println("Warning: pool " + pool.name() + " has no ready worker.");
                }
            } catch (CompletionException e) {
                throw new IOException(
                        "the workers of pool " + pool.name() + " were not found in " + DISCOVERY_SECONDS + " s", e);
            }
        }
        return workers;
    }

    private static void print(WorkerConfig server, List<Finding> findings, PrintWriter out) {
        out.println(Addresses.text(server.address()));
        for (Finding finding : findings) {
            out.printf("  %-5s  %-7s  %s%n", label(finding.verdict()), finding.subject(), finding.detail());
        }
        out.println();
    }
}
