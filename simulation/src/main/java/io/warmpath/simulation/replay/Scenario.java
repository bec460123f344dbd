package io.warmpath.simulation.replay;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.simulation.trace.Workload;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Everything that decides a replay's outcome, apart from the policy. */
public record Scenario(Workload workload, double requestsPerSecond, List<WorkerSpec> workers, Goal goal, long seed) {
    public Scenario {
        if (workers.stream().noneMatch(worker -> worker.joinsAt().isZero())) {
            throw new InvalidSettingException("at least one worker must be there from the start");
        }
    }

    public Scenario atRate(double rate) {
        return new Scenario(workload, rate, workers, goal, seed);
    }

    /** The same traffic on a fleet of another size, with the same mix of workers, all there from the start. */
    public Scenario onWorkers(int count) {
        List<WorkerSpec> resized = IntStream.range(0, count)
                .mapToObj(i -> new WorkerSpec(workers.get(i * workers.size() / count).engine(), Duration.ZERO))
                .toList();
        return new Scenario(workload, requestsPerSecond, resized, goal, seed);
    }

    /** The first quarter fills the caches, and is not measured. */
    public long warmUpRequests() {
        return workload.requests() / 4;
    }
}
