package io.warmpath.fleet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The workers that serve one model or adapter. Thread-safe; a change of membership makes a new one.
 *
 * @param model a name that the workers list, or empty when the request's model is not known
 * @param adapter the LoRA adapter that the requested name selects
 * @param workers those that take requests from the gateway, healthy or not
 * @param servers how many addresses those workers have
 * @param contextLengths the different context lengths of those workers
 * @param shared the last snapshot of a large model
 */
public record ModelWorkers(
        String model,
        @Nullable String adapter,
        List<Worker> workers,
        List<Worker> prefillers,
        int servers,
        NavigableSet<Integer> contextLengths,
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
        NavigableSet<Integer> lengths = workers.stream()
                .map(worker -> worker.profile().contextTokens())
                .collect(Collectors.toCollection(TreeSet::new));
        return new ModelWorkers(model, adapter, workers, prefillers, (int) servers, lengths, new AtomicReference<>());
    }

    ModelWorkers withAdapter(String name) {
        return new ModelWorkers(model, name, workers, prefillers, servers, contextLengths, shared);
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

    /** Where a decode worker can do without a prefill worker, only one that is healthy and not ejected is worth a try. */
    public WorkerSnapshot eligiblePrefillers(long nowNanos) {
        return prefillers.isEmpty()
                ? WorkerSnapshot.EMPTY
                : eligibleAmong(
                        prefillers.stream()
                                .filter(worker -> worker.needsOtherRole()
                                        ? worker.health(nowNanos) != Health.FAILING
                                        : worker.health(nowNanos) == Health.HEALTHY
                                                && !worker.outlierDetector().isAvoided(nowNanos))
                                .toList(),
                        nowNanos);
    }

    /**
     * The healthy workers or, with none, the silent ones, or else those whose health checks fail, as Envoy does in its
     * panic mode. Ejected workers are left out: at most half, beside those that fail nearly everything, and never all.
     */
    static WorkerSnapshot eligibleAmong(List<Worker> workers, long nowNanos) {
        List<Worker> healthiest = new ArrayList<>(workers.size());
        Health best = Health.UNWELL;
        for (Worker worker : workers) {
            Health health = worker.health(nowNanos);
            if (health.compareTo(best) < 0) {
                best = health;
                healthiest.clear();
            }
            if (health == best) {
                healthiest.add(worker);
            }
        }
        int mayEject = healthiest.size() / 2;
        List<Worker> eligible = new ArrayList<>(healthiest.size());
        for (Worker worker : healthiest) {
            OutlierDetector detector = worker.outlierDetector();
            boolean useless = detector.failsNearlyAll(nowNanos);
            if ((useless || mayEject > 0) && detector.isAvoided(nowNanos)) {
                mayEject -= useless ? 0 : 1;
            } else {
                eligible.add(worker);
            }
        }
        return new WorkerSnapshot(eligible.isEmpty() ? healthiest : eligible, nowNanos);
    }

    /** The shortest context length that holds these tokens, or else the longest there is; 0 if any worker will do. */
    public int contextFor(long tokens) {
        if (contextLengths.size() < 2 || tokens <= contextLengths.first()) {
            return 0;
        }
        return Objects.requireNonNull(contextLengths.ceiling((int) Math.min(tokens, contextLengths.last())));
    }

    public boolean allDown(long nowNanos) {
        return !workers.isEmpty()
                && workers.stream().allMatch(worker -> worker.health(nowNanos).isDown());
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
