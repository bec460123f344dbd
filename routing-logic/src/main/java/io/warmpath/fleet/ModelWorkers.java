package io.warmpath.fleet;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The workers that can answer a request.
 *
 * @param model a name that they list, or empty when the request's model is not known
 * @param adapter the LoRA adapter that the name selects
 * @param prefillers those that can prefill for them
 * @param servers how many addresses the workers have
 */
public record ModelWorkers(
        String model, @Nullable String adapter, List<Worker> workers, List<Worker> prefillers, int servers) {
    static ModelWorkers of(String model, @Nullable String adapter, List<Worker> members) {
        List<Worker> workers = inRole(Role.DECODE, members);
        long servers =
                workers.stream().map(worker -> worker.id().address()).distinct().count();
        return new ModelWorkers(model, adapter, workers, inRole(Role.PREFILL, members), (int) servers);
    }

    private static List<Worker> inRole(Role role, List<Worker> members) {
        return members.stream().filter(worker -> worker.role() == role).toList();
    }

    ModelWorkers withAdapter(String name) {
        return new ModelWorkers(model, name, workers, prefillers, servers);
    }

    public List<Worker> eligible(long nowNanos) {
        return eligibleAmong(workers, nowNanos);
    }

    public List<Worker> eligiblePrefillers(long nowNanos) {
        return eligibleAmong(prefillers, nowNanos);
    }

    /** The healthy ones, less those set aside for errors, which are never more than half. */
    private static List<Worker> eligibleAmong(List<Worker> workers, long nowNanos) {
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

    /** The first name of the model behind an adapter or an alias. With no model, that of the first worker. */
    public String baseModel() {
        return baseNames().isEmpty() ? model : baseNames().get(0);
    }

    /** The name under which a per-model setting applies: an adapter, or an alias, follows its model. */
    public String nameIn(Map<String, ?> settings) {
        return settings.containsKey(model)
                ? model
                : baseNames().stream().filter(settings::containsKey).findFirst().orElse(baseModel());
    }

    private List<String> baseNames() {
        for (Worker worker : workers) {
            if (!worker.profile().models().isEmpty()) {
                return worker.profile().models();
            }
        }
        return List.of();
    }
}
