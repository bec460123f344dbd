package io.warmpath.fleet;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The workers that can answer a request.
 *
 * @param model a name that they list, or empty when the request's model is not known
 * @param adapter the LoRA adapter that the name selects
 */
public record Pool(String model, @Nullable String adapter, List<Worker> workers) {

    /** The healthy workers, less those set aside for errors, which are never more than half. */
    public List<Worker> eligible(long nowNanos) {
        List<Worker> healthy = new ArrayList<>(workers.size());
        for (Worker worker : workers) {
            if (worker.health(nowNanos) == Health.HEALTHY) {
                healthy.add(worker);
            }
        }
        int maySetAside = healthy.size() / 2;
        List<Worker> eligible = new ArrayList<>(healthy.size());
        for (Worker worker : healthy) {
            if (maySetAside > 0 && worker.errors().isSetAside(nowNanos)) {
                maySetAside--;
            } else {
                eligible.add(worker);
            }
        }
        return eligible;
    }

    public boolean allFailing(long nowNanos) {
        return !workers.isEmpty() && workers.stream().allMatch(worker -> worker.health(nowNanos) == Health.FAILING);
    }
}
