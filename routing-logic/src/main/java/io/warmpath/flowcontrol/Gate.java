package io.warmpath.flowcontrol;

import io.warmpath.fleet.Worker;
import java.util.List;

/** Says when a worker can take a request. Asked under the flow-control lock. */
public interface Gate {
    /** For workers that only an ending request or a change of health can free. */
    long UNKNOWN = Long.MAX_VALUE;

    Gate OPEN = (worker, nowNanos) -> 0;

    /** 0 if the worker is free now. */
    long nanosUntilFree(Worker worker, long nowNanos);

    default long nanosUntilAnyFree(List<Worker> workers, long nowNanos) {
        long soonest = UNKNOWN;
        for (int i = 0; i < workers.size() && soonest > 0; i++) {
            soonest = Math.min(soonest, nanosUntilFree(workers.get(i), nowNanos));
        }
        return soonest;
    }

    /** A worker is free when it is free by both gates. */
    default Gate and(Gate other) {
        return other == OPEN
                ? this
                : (worker, nowNanos) ->
                        Math.max(nanosUntilFree(worker, nowNanos), other.nanosUntilFree(worker, nowNanos));
    }
}
