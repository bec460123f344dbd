package io.warmpath.simulation.replay;

import io.warmpath.fleet.Role;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.simulation.trace.Workload;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Everything that decides a replay's outcome, apart from the policy. */
public record Scenario(
        Workload workload,
        OfferedLoad load,
        List<WorkerSpec> workers,
        List<Goal> goals,
        long seed,
        AdmissionSettings admission,
        PrefillSettings prefill) {
    public static final int MAX_WORKERS = 1024;

    /** For the whole fleet. A replay's memory grows with the number of blocks. */
    public static final int MAX_BLOCKS = 1 << 23;

    /** A goal that so many times the workers miss is not for more of them to meet. */
    private static final int MOST_GROWTH = 16;

    /** Enough for every agent to get well past its start. */
    private static final int REQUESTS_PER_AGENT = 100;

    public Scenario {
        if (workers.stream().noneMatch(worker -> worker.joinsAt().isZero() && worker.role() == Role.DECODE)) {
            throw new InvalidSettingException("at least one worker that decodes must be there from the start");
        }
        if (workers.size() > MAX_WORKERS) {
            throw new InvalidSettingException("a replay has at most " + MAX_WORKERS + " workers");
        }
        if (workers.stream().mapToLong(worker -> worker.engine().blocks()).sum() > MAX_BLOCKS) {
            throw new InvalidSettingException(
                    "the workers' caches may hold " + MAX_BLOCKS + " blocks in all; use larger blocks");
        }
    }

    /** With no policy classes. */
    public Scenario(Workload workload, OfferedLoad load, List<WorkerSpec> workers, List<Goal> goals, long seed) {
        this(workload, load, workers, goals, seed, AdmissionSettings.OFF, PrefillSettings.DIRECT);
    }

    /** Adds policy classes. A fractional prefill threshold is relative to the first worker's batch size. */
    public Scenario queuedBy(ClassProfile profile) {
        return admitting(AdmissionSettings.of(profile, workers.get(0).engine().batchTokens()));
    }

    public Scenario admitting(AdmissionSettings settings) {
        return new Scenario(workload, load, workers, goals, seed, settings, prefill);
    }

    public Scenario withGoals(List<Goal> stated) {
        return new Scenario(workload, load, workers, stated, seed, admission, prefill);
    }

    public Scenario on(List<WorkerSpec> fleet) {
        return new Scenario(workload, load, fleet, goals, seed, admission, prefill);
    }

    public Scenario prefilling(PrefillSettings settings) {
        return new Scenario(workload, load, workers, goals, seed, admission, settings);
    }

    /** At another rate, or with another number of agents. */
    public Scenario atLoad(double amount) {
        return new Scenario(workload, load.nearest(amount), workers, goals, seed, admission, prefill);
    }

    /** The same traffic on a fleet of another size, with the same mix of workers, all there from the start. */
    public Scenario onWorkers(int count) {
        // Decode workers first, so that a fleet of any size has one.
        List<WorkerSpec> mix =
                workers.stream().sorted(Comparator.comparing(WorkerSpec::role)).toList();
        List<WorkerSpec> resized = IntStream.range(0, count)
                .mapToObj(i -> mix.get(i * mix.size() / count))
                .map(worker -> worker.steadyAs(worker.role()))
                .toList();
        return on(resized);
    }

    /** The same workers, all there from the start, of which this many only prefill. Those that did before go first. */
    public Scenario withPrefillers(int count) {
        List<WorkerSpec> ordered =
                workers.stream().sorted(Comparator.comparing(WorkerSpec::role)).toList();
        List<WorkerSpec> split = IntStream.range(0, ordered.size())
                .mapToObj(i -> ordered.get(i).steadyAs(i < ordered.size() - count ? Role.DECODE : Role.PREFILL))
                .toList();
        return on(split);
    }

    public int prefillers() {
        return (int)
                workers.stream().filter(worker -> worker.role() == Role.PREFILL).count();
    }

    /** The largest count to give {@link #onWorkers}. */
    public int mostWorkers() {
        int blocks = workers.stream()
                .mapToInt(worker -> worker.engine().blocks())
                .max()
                .orElseThrow();
        return Math.max(
                workers.size(), Math.min(Math.min(MAX_WORKERS, MOST_GROWTH * workers.size()), MAX_BLOCKS / blocks));
    }

    public boolean isClosedLoop() {
        return load instanceof OfferedLoad.AgentCount;
    }

    /** How many a replay sends. */
    public long requests() {
        return load instanceof OfferedLoad.AgentCount count
                ? Math.max(workload.requests(), (long) REQUESTS_PER_AGENT * count.agents())
                : workload.requests();
    }

    /** The first quarter fills the caches, and is not measured. */
    public long warmUpRequests() {
        return requests() / 4;
    }
}
