package io.warmpath.router;

import io.warmpath.admission.Applicant;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import java.util.List;
import java.util.Set;

/** The sets of workers that requests wait for. Each is looked up afresh, since the fleet changes while they wait. */
final class Lanes {
    private Lanes() {}

    /** A model's or an adapter's workers. */
    record OfModel(Fleet fleet, Rosters rosters, String model) implements Applicant.Lane {
        @Override
        public List<Worker> workers(long nowNanos) {
            ModelWorkers pool = fleet.poolFor(model);
            return pool == null ? List.of() : rosters.of(pool, nowNanos);
        }
    }

    /** The worker that keeps a stored response. While it fails, any other can say that the response is gone. */
    record Pinned(Worker keeper, Applicant.Lane otherwise) implements Applicant.Lane {
        @Override
        public List<Worker> workers(long nowNanos) {
            return keeper.health(nowNanos) == Health.FAILING ? otherwise.workers(nowNanos) : List.of(keeper);
        }
    }

    /** Those that the gateway permits. */
    record Subset(Set<String> permitted, Applicant.Lane among) implements Applicant.Lane {
        @Override
        public List<Worker> workers(long nowNanos) {
            return among.workers(nowNanos).stream()
                    .filter(worker -> worker.id().isAmong(permitted))
                    .toList();
        }
    }
}
