package io.warmpath.fleet;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Says which workers a request may go to. They are looked up afresh each time, since the fleet changes while a request
 * waits. Requests with equal selectors wait for the same workers.
 *
 * @param subset the only addresses that the gateway permits; null permits all
 * @param owner the worker that keeps the stored response to which the request refers
 */
public record WorkerSelector(
        Fleet fleet,
        String model,
        @Nullable Set<String> subset,
        @Nullable Worker owner) {
    public WorkerSnapshot select(long nowNanos) {
        // While the owner fails, any other worker can say that the response is gone.
        if (owner != null && permits(owner) && owner.health(nowNanos) != Health.FAILING) {
            return new WorkerSnapshot(List.of(owner), nowNanos);
        }
        ModelWorkers served = fleet.workersFor(model);
        WorkerSnapshot eligible = served == null ? WorkerSnapshot.EMPTY : served.eligible(nowNanos);
        return subset == null
                ? eligible
                : new WorkerSnapshot(eligible.stream().filter(this::permits).toList(), nowNanos);
    }

    private boolean permits(Worker worker) {
        return subset == null || worker.id().isAmong(subset);
    }
}
