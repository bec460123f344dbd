package io.warmpath.fleet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The workers that serve one model or adapter. Thread-safe; a change of membership makes a new one.
 *
 * @param model a name that the workers list, or empty when the request's model is not known
 * @param adapter the LoRA adapter that the requested name selects
 * @param workers those that take requests from the gateway, healthy or not
 * @param servers how many addresses those workers have
 * @param shared the last snapshot of a large model
 */
public record ModelWorkers(
        String model,
        @Nullable String adapter,
        List<Worker> workers,
        List<Worker> prefillers,
        int servers,
        AtomicReference<@Nullable WorkerSnapshot> shared) {
    /** Past this many workers, it is too costly to look at each of them for every request. */
    public static final int LARGE = 64;

    private static final long SNAPSHOT_SHARED_NANOS = Duration.ofMillis(50).toNanos();

    static ModelWorkers of(String model, @Nullable String adapter, List<Worker> members) {
        List<Worker> workers =
                members.stream().filter(worker -> worker.role() == Role.DECODE).toList();
        List<Worker> prefillers =
                members.stream().filter(worker -> worker.role() == Role.PREFILL).toList();
        long servers =
                workers.stream().map(worker -> worker.id().address()).distinct().count();
        return new ModelWorkers(model, adapter, workers, prefillers, (int) servers, new AtomicReference<>());
    }

    ModelWorkers withAdapter(String name) {
        return new ModelWorkers(model, name, workers, prefillers, servers, shared);
    }

    /** The workers that can take a request now. For a large model, the answer may be 50 ms old. */
    public WorkerSnapshot eligible(long nowNanos) {
        WorkerSnapshot snapshot = shared.get();
        if (snapshot == null || snapshot.isEmpty() || nowNanos - snapshot.atNanos > SNAPSHOT_SHARED_NANOS) {
            snapshot = eligibleAmong(workers, nowNanos);
            shared.set(workers.size() > LARGE ? snapshot : null);
        }
        return snapshot;
    }

    public WorkerSnapshot eligiblePrefillers(long nowNanos) {
        return eligibleAmong(prefillers, nowNanos);
    }

    /** The healthy workers, less the ejected ones, which are never more than half. */
    private static WorkerSnapshot eligibleAmong(List<Worker> workers, long nowNanos) {
        List<Worker> healthy = new ArrayList<>(workers.size());
        for (Worker worker : workers) {
            if (worker.health(nowNanos) == Health.HEALTHY) {
                healthy.add(worker);
            }
        }
        int mayEject = healthy.size() / 2;
        List<Worker> eligible = new ArrayList<>(healthy.size());
        for (Worker worker : healthy) {
            if (mayEject > 0 && worker.outlierDetector().isEjected(nowNanos)) {
                mayEject--;
            } else {
                eligible.add(worker);
            }
        }
        return new WorkerSnapshot(eligible, nowNanos);
    }

    public boolean allFailing(long nowNanos) {
        return !workers.isEmpty() && workers.stream().allMatch(worker -> worker.health(nowNanos) == Health.FAILING);
    }

    /** The first name of the model behind an adapter or an alias; empty when the request's model is not known. */
    public String baseModel() {
        return model.isEmpty() ? "" : nameIn(Map.of());
    }

    /** The name under which a per-model setting applies. An adapter or an alias follows its model, and a request without a model follows the first worker's. */
    public String nameIn(Map<String, ?> settings) {
        if (settings.containsKey(model)) {
            return model;
        }
        for (Worker worker : workers) {
            List<String> names = worker.profile().models();
            if (!names.isEmpty()) {
                return names.stream().filter(settings::containsKey).findFirst().orElse(names.get(0));
            }
        }
        return model;
    }
}
