package io.warmpath.server.cli;

import io.warmpath.server.config.PolicyClassFile;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Goal;
import io.warmpath.simulation.replay.OfferedLoad;
import io.warmpath.simulation.replay.Progress;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.WorkerGroup;
import io.warmpath.simulation.replay.WorkerSpec;
import io.warmpath.simulation.report.HtmlReport;
import io.warmpath.simulation.report.JsonReport;
import io.warmpath.simulation.report.TextReport;
import io.warmpath.simulation.trace.TraceFile;
import io.warmpath.simulation.trace.Workload;
import io.warmpath.simulation.workload.GeneratedWorkload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs a {@link Comparison}, and writes its reports. */
@Command(
        name = "replay",
        description = "Compares the policies on a trace or a generated workload, with simulated workers.",
        sortOptions = false)
final class ReplayCommand extends Subcommand {
    private static final String DEFAULT_WORKERS = "8";
    private static final double LEAST_RATE = 0.01;
    private static final int MOST_RATE = 1_000_000;
    private static final Duration LONGEST_PAUSE = Duration.ofDays(1);

    @Parameters(
            paramLabel = "TRAFFIC",
            description = "A trace file, or one of agents, tenants, hot-prefix and no-reuse.")
    private String traffic = "";

    @Option(
            names = "--workers",
            paramLabel = "N[,KEY=VALUE...]",
            description =
                    "A group of like workers; repeat it for a mixed fleet. Default: " + DEFAULT_WORKERS
                            + ". Keys: cache (tokens), prefill (tokens a second), decode (ms a token, when idle),"
                            + " batch (tokens), block (tokens), join (seconds after the start), preset, role (decode or prefill), and more in docs/replay.md.")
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
            paramLabel = "MS[,MS]",
            description = "The time to first token, and per token, that 9 requests in 10 should meet."
                    + " Finds each policy's highest rate, and the workers it needs.")
    private @Nullable String goal;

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
        Scenario scenario = scenario();
        checkOutputs();
        List<PolicyName> compared = policies.isEmpty()
                ? PolicyName.all()
                : policies.stream().map(PolicyJars::policy).distinct().toList();
        Progress progress = new Progress();
        ProgressLines lines = new ProgressLines(progress, scenario, compared.size(), err());
        Comparison comparison;
        try (lines) {
            comparison = Comparison.run(scenario, compared, progress);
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

    private Scenario scenario() {
        checkLoad();
        Goal stated = goal == null ? Goal.NONE : parseGoal(goal);
        List<WorkerSpec> workers = workers();
        Workload workload = GeneratedWorkload.Kind.named(traffic)
                .<Workload>map(kind -> new GeneratedWorkload(kind, workers.size(), seed))
                .orElseGet(() -> new TraceFile(Path.of(traffic), maxPause()));
        if (maxPauseSeconds != null && !(workload instanceof TraceFile file && file.holdsSessions())) {
            throw new InvalidSettingException("--max-pause: applies only to a file of agent sessions");
        }
        OfferedLoad load = agents != null
                ? new OfferedLoad.AgentCount(agents)
                : new OfferedLoad.Rate(rate == null ? workload.naturalRate() : rate);
        Scenario scenario = splitting(new Scenario(workload, load, workers, stated, seed));
        Scenario queued = policyClasses == null ? scenario : scenario.queuedBy(profile(policyClasses));
        return queued.admitting(queued.admission()
                .withSessionWait(admission.admitSessions ? AdmissionSettings.DEFAULT_SESSION_WAIT : null)
                .withFirstTokenGoal(admission.firstTokenGoal()));
    }

    private Scenario splitting(Scenario scenario) {
        if (trySplits && (goal == null || scenario.workers().size() < 2)) {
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
        double[] millis = Arrays.stream(text.split(",", -1))
                .map(String::strip)
                .mapToDouble(part -> part.matches("[0-9]{1,9}(\\.[0-9]+)?") ? Double.parseDouble(part) : 0)
                .toArray();
        if (millis.length > 2 || Arrays.stream(millis).anyMatch(value -> value == 0)) {
            throw new InvalidSettingException(
                    "--goal: expected milliseconds above 0, such as 2000 or 2000,50, not '" + text + "'");
        }
        return new Goal(millis[0], millis.length == 2 ? millis[1] : Double.POSITIVE_INFINITY);
    }

    /** Before the replay, which can take minutes. */
    private void checkOutputs() {
        Set<Path> taken = new HashSet<>(Set.of(Path.of(traffic).toAbsolutePath().normalize()));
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
