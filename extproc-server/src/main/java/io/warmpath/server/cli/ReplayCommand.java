package io.warmpath.server.cli;

import io.warmpath.server.config.PolicyClassFile;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Contender;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.Progress;
import io.warmpath.simulation.replay.RecordingFit;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.WorkerGroup;
import io.warmpath.simulation.replay.WorkerSpec;
import io.warmpath.simulation.report.HtmlReport;
import io.warmpath.simulation.report.JsonReport;
import io.warmpath.simulation.report.TextReport;
import io.warmpath.simulation.trace.RecordedWorkload;
import io.warmpath.simulation.trace.Recording;
import io.warmpath.simulation.trace.TraceFile;
import io.warmpath.simulation.trace.Workload;
import io.warmpath.simulation.workload.GeneratedWorkload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs a {@link Comparison}, and writes its reports. */
@Command(
        name = "replay",
        description = "Compares the policies on a recording, a trace or a generated workload, with simulated workers.",
        sortOptions = false)
final class ReplayCommand extends Subcommand {
    private static final String DEFAULT_WORKERS = "8";
    private static final double LEAST_RATE = 0.01;
    private static final int MOST_RATE = 1_000_000;
    private static final int MOST_RECORDED_REQUESTS = 5_000_000;
    private static final Duration LONGEST_PAUSE = Duration.ofDays(1);

    @Parameters(
            arity = "1..*",
            paramLabel = "TRAFFIC",
            description =
                    "The files of serve --record, a trace file, or one of agents, tenants, hot-prefix and no-reuse.")
    private List<String> traffic = new ArrayList<>();

    @Option(
            names = "--model",
            paramLabel = "[POOL/]NAME",
            description = "Which model of a recording to replay. Default: the busiest.")
    private @Nullable String model;

    @Option(
            names = "--requests",
            paramLabel = "N",
            description =
                    "Of a longer recording, replay the busiest stretch of this many. Default: 20,000, or 1,000 for each worker.")
    private @Nullable Integer mostRequests;

    @Option(
            names = "--workers",
            paramLabel = "N[,KEY=VALUE...]",
            description =
                    "A group of like workers; repeat it for a mixed fleet. Default: the recorded ones, or "
                            + DEFAULT_WORKERS
                            + ". Keys: cache (tokens), prefill (tokens a second), decode (ms a token, when idle),"
                            + " batch (tokens), block (tokens), join (seconds after the start), preset, role (decode or prefill), and more in docs/reference/replay.md.")
    private List<String> workerGroups = new ArrayList<>();

    @Option(names = "--rate", paramLabel = "N", description = "Requests a second. Default: the trace's own.")
    private @Nullable Double rate;

    @Option(
            names = "--agents",
            paramLabel = "N",
            description = "Instead of a rate, this many agents, each playing one session after another.")
    private @Nullable Integer agents;

    @Option(
            names = "--max-pause",
            paramLabel = "SECONDS",
            description = "Cut longer pauses in a file of agent sessions. Default: 60, or a day with --agents.")
    private @Nullable Integer maxPauseSeconds;

    @Option(
            names = "--policy",
            paramLabel = "NAME",
            split = ",",
            description = "The policies to compare. Default: all.")
    private List<String> policies = new ArrayList<>();

    @Mixin
    @SuppressWarnings("UnusedVariable") // picocli calls it
    private PolicyJars policyJars = new PolicyJars();

    @Option(
            names = "--goal",
            paramLabel = "[CLASS:][pN:]MS[,MS]",
            description =
                    "The time to first token, and per token, that a percentile of the requests should meet; by default p90 of all."
                            + " Repeat it for each class. Finds each policy's highest rate, and the workers it needs.")
    private List<String> goals = new ArrayList<>();

    @Option(
            names = "--try-splits",
            description =
                    "With --goal, also find whether to split the workers into prefill and decode, and in what ratio.")
    private boolean trySplits;

    @Option(
            names = "--remote-prefill-tokens",
            paramLabel = "N",
            description = "The fewest uncached tokens that go to a prefill worker. Default: decide by cost.")
    private @Nullable Integer remotePrefillTokens;

    @Option(
            names = "--policy-classes",
            paramLabel = "FILE",
            description = "Queue requests by the trace's policy_class, as serve would.")
    private @Nullable Path policyClasses;

    @Mixin
    private AdmissionFlags admission = new AdmissionFlags();

    @Option(names = "--seed", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
    private long seed = 1;

    @Option(names = "--json", paramLabel = "FILE", description = "Also write the report as JSON.")
    private @Nullable Path json;

    @Option(names = "--html", paramLabel = "FILE", description = "Also write the report as one page with plots.")
    private @Nullable Path html;

    @Override
    public Integer call() throws IOException {
        checkLoad();
        List<Goal> stated =
                goals.stream().map(ReplayCommand::parseGoal).distinct().toList();
        List<PolicyName> named =
                policies.stream().map(PolicyJars::policy).distinct().toList();
        List<WorkerSpec> workers = workers();
        Workload workload = workload(workers.size());
        checkOutputs(workload);
        ClassProfile classes = policyClasses == null ? null : profile(policyClasses);
        UnaryOperator<Scenario> queued = plain -> classes == null ? plain : plain.queuedBy(classes);
        RecordingFit fit = workload instanceof RecordedWorkload recorded ? fit(recorded, queued) : null;
        Scenario scenario = splitting(admitting(
                fit == null
                        ? queued.apply(new Scenario(workload, load(workload), workers, stated, seed))
                        : fit.scenario()
                                .on(workerGroups.isEmpty() ? fit.scenario().workers() : workers)
                                .atLoad(load(workload).amount())
                                .withGoals(
                                        stated.isEmpty()
                                                ? fit.presentService().stream().toList()
                                                : stated)));
        List<Contender> compared = new ArrayList<>((named.isEmpty() ? PolicyName.all() : named)
                .stream().map(Contender::of).toList());
        if (fit != null && named.isEmpty()) {
            compared.add(1, Contender.withOtherAdmission(scenario));
        }
        Progress progress = new Progress();
        ProgressLines lines = new ProgressLines(progress, scenario, compared.size(), err());
        Comparison comparison;
        try (lines) {
            comparison = Comparison.run(scenario, compared, fit, progress);
            comparison = trySplits ? comparison.withSplits(progress) : comparison;
        }
        out().append(TextReport.of(comparison)).flush();
        if (json != null) {
            Files.writeString(json, JsonReport.of(comparison));
        }
        if (html != null) {
            Files.writeString(html, HtmlReport.of(comparison));
        }
        return 0;
    }

    private Workload workload(int workers) {
        Optional<GeneratedWorkload.Kind> kind = GeneratedWorkload.Kind.named(traffic.get(0));
        Path first = Path.of(traffic.get(0));
        Workload workload;
        if (traffic.size() > 1 || (kind.isEmpty() && Recording.isOne(first))) {
            workload = recorded();
        } else if (model != null || mostRequests != null) {
            throw new InvalidSettingException("--model and --requests apply only to a file of serve --record");
        } else {
            workload = kind.isPresent()
                    ? new GeneratedWorkload(kind.get(), workers, seed)
                    : new TraceFile(first, maxPause());
        }
        if (maxPauseSeconds != null && !(workload instanceof TraceFile file && file.holdsSessions())) {
            throw new InvalidSettingException("--max-pause: applies only to a file of agent sessions");
        }
        return workload;
    }

    private RecordedWorkload recorded() {
        if (agents != null) {
            throw new InvalidSettingException("--agents: a recording is replayed at a rate");
        }
        if (mostRequests != null) {
            Flags.requireWithin("--requests", mostRequests, 1, MOST_RECORDED_REQUESTS);
        }
        return new RecordedWorkload(
                Recording.read(traffic.stream().map(Path::of).toList(), model, mostRequests));
    }

    private RecordingFit fit(RecordedWorkload workload, UnaryOperator<Scenario> queued) {
        err().printf(Locale.ROOT, "Fitting simulated workers to %,d recorded requests%n", workload.requests());
        return RecordingFit.of(workload, seed, queued);
    }

    private OfferedLoad load(Workload workload) {
        return agents != null
                ? new OfferedLoad.AgentCount(agents)
                : new OfferedLoad.Rate(rate == null ? workload.naturalRate() : rate);
    }

    /** The flags add to what a recording had in force. */
    private Scenario admitting(Scenario scenario) {
        AdmissionSettings settings = scenario.admission();
        settings =
                admission.admitSessions ? settings.withSessionWait(AdmissionSettings.DEFAULT_SESSION_WAIT) : settings;
        return scenario.admitting(
                admission.firstTokenGoal() == null
                        ? settings
                        : settings.withFirstTokenGoal(admission.firstTokenGoal()));
    }

    private Scenario splitting(Scenario scenario) {
        if (trySplits && (scenario.goals().isEmpty() || scenario.workers().size() < 2)) {
            throw new InvalidSettingException("--try-splits: needs --goal, and at least two workers");
        }
        if (remotePrefillTokens == null) {
            return scenario;
        }
        Flags.requireWithin("--remote-prefill-tokens", remotePrefillTokens, 1, Integer.MAX_VALUE);
        if (!trySplits && scenario.prefillers() == 0) {
            throw new InvalidSettingException(
                    "--remote-prefill-tokens: needs --try-splits, or workers with role=prefill");
        }
        return scenario.prefilling(scenario.prefill().withRemoteTokens(OptionalInt.of(remotePrefillTokens)));
    }

    private void checkLoad() {
        if (rate != null && !(rate >= LEAST_RATE && rate <= MOST_RATE)) {
            throw new InvalidSettingException("--rate: expected " + LEAST_RATE + " to " + MOST_RATE + ", not " + rate);
        }
        if (agents != null && (agents < 1 || agents > OfferedLoad.AgentCount.MAX)) {
            throw new InvalidSettingException(
                    "--agents: expected 1 to " + OfferedLoad.AgentCount.MAX + ", not " + agents);
        }
        if (agents != null && rate != null) {
            throw new InvalidSettingException("give --agents or --rate, not both: agents set their own pace");
        }
    }

    private Duration maxPause() {
        if (maxPauseSeconds == null) {
            return agents == null ? TraceFile.USUAL_MAX_PAUSE : LONGEST_PAUSE;
        }
        if (maxPauseSeconds < 0 || maxPauseSeconds > LONGEST_PAUSE.toSeconds()) {
            throw new InvalidSettingException(
                    "--max-pause: expected 0 to " + LONGEST_PAUSE.toSeconds() + " seconds, not " + maxPauseSeconds);
        }
        return Duration.ofSeconds(maxPauseSeconds);
    }

    /** A trace names no model. */
    private ClassProfile profile(Path file) {
        PolicyClassFile classes = PolicyClassFile.read(file);
        classes.warnings().forEach(warning -> err().println("warning: " + warning));
        ClassProfile root = classes.root();
        if (root != null) {
            return root;
        }
        if (classes.models().size() != 1) {
            throw new InvalidSettingException(
                    file + ": a replay needs policy_classes at the top, or under just one model");
        }
        return classes.models().values().iterator().next();
    }

    private List<WorkerSpec> workers() {
        List<WorkerSpec> workers = new ArrayList<>();
        for (String group : workerGroups.isEmpty() ? List.of(DEFAULT_WORKERS) : workerGroups) {
            try {
                workers.addAll(WorkerGroup.parse(group));
            } catch (InvalidSettingException e) {
                throw new InvalidSettingException("--workers " + group + ": " + e.getMessage());
            }
        }
        return workers;
    }

    private static Goal parseGoal(String text) {
        try {
            return Goal.parse(text);
        } catch (InvalidSettingException e) {
            throw new InvalidSettingException("--goal: " + e.getMessage());
        }
    }

    /** Before the replay, which can take minutes. */
    private void checkOutputs(Workload workload) {
        Set<Path> taken = new HashSet<>();
        (workload instanceof RecordedWorkload recorded ? recorded.recording().files() : Set.of(Path.of(traffic.get(0))))
                .forEach(file -> taken.add(file.toAbsolutePath().normalize()));
        for (Path file : Stream.of(json, html).filter(Objects::nonNull).toList()) {
            Path absolute = file.toAbsolutePath().normalize();
            if (Files.isDirectory(absolute) || !Files.isDirectory(absolute.resolveSibling(""))) {
                throw new InvalidSettingException(file + ": expected a file in a folder that exists");
            }
            if (!taken.add(absolute)) {
                throw new InvalidSettingException(file + ": the trace and each report need a file of their own");
            }
        }
    }
}
