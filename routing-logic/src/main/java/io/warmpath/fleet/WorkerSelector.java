package io.warmpath.fleet;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Says which workers a request may go to. They are looked up afresh each time, since the fleet changes while a request
 * waits. Requests with equal selectors wait for the same workers.
 *
 * @param model empty for any model, and null for one that no worker lists
 * @param subset the only addresses that the gateway permits; null permits all
 * @param owner the worker that keeps the stored response to which the request refers
 * @param contextTokens the least context length that the request needs
 * @param awaitsPrefiller whether it also needs one of the prefill workers to be free
 * @param healthyOnly whether the request would rather wait than try a worker that is not known to be healthy
 */
public record WorkerSelector(
        Fleet fleet,
        @Nullable String model,
        @Nullable Set<String> subset,
        @Nullable Worker owner,
        int contextTokens,
        boolean healthyOnly,
        boolean awaitsPrefiller) {
    public WorkerSelector(
            Fleet fleet,
            @Nullable String model,
            @Nullable Set<String> subset,
            @Nullable Worker owner,
            boolean healthyOnly) {
        this(fleet, model, subset, owner, 0, healthyOnly, false);
    }

    public WorkerSelector withContext(int tokens) {
        return new WorkerSelector(fleet, model, subset, owner, tokens, healthyOnly, awaitsPrefiller);
    }

    public WorkerSelector withPrefiller() {
        return new WorkerSelector(fleet, model, subset, owner, contextTokens, healthyOnly, true);
    }

    /** Empty if it waits for none. */
    public WorkerSnapshot awaitedPrefillers(long nowNanos) {
        ModelWorkers served = awaitsPrefiller && model != null ? fleet.workersFor(model) : null;
        return served == null ? WorkerSnapshot.EMPTY : served.eligiblePrefillers(nowNanos);
    }

    /** Whether any worker of its model will do. */
    public boolean takesAnyWorker() {
        return subset == null && owner == null && contextTokens == 0;
    }

    public WorkerSnapshot select(long nowNanos) {
        // While the owner is down, any other worker can say that the response is gone.
        if (owner != null && permits(owner, nowNanos) && !owner.health(nowNanos).isDown()) {
            return new WorkerSnapshot(List.of(owner), nowNanos);
        }
        ModelWorkers served = model == null ? fleet.workersForUnlisted() : fleet.workersFor(model);
        if (served == null) {
            return WorkerSnapshot.EMPTY;
        }
        return subset == null && contextTokens == 0 && !healthyOnly
                ? served.eligible(nowNanos)
                : ModelWorkers.eligibleAmong(
                        served.workers().stream()
                                .filter(worker -> permits(worker, nowNanos))
                                .toList(),
                        nowNanos);
    }

    private boolean permits(Worker worker, long nowNanos) {
        return (subset == null || worker.id().isAmong(subset))
                && worker.profile().contextTokens() >= contextTokens
                && (!healthyOnly || worker.health(nowNanos) == Health.HEALTHY);
    }
}
