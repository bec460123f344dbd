package io.warmpath.router;

import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.Worker;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The work on one role's workers, in a model that has both roles.
 *
 * @param requests those that this replica placed
 * @param queuedSeconds the prefill that they have yet to do, whichever replica sent it
 */
public record RoleLoad(String model, Role role, long requests, double queuedSeconds) {
    public static List<RoleLoad> of(Fleet fleet, long nowNanos) {
        Map<String, List<Worker>> byModel = fleet.workers().stream()
                .filter(worker -> !worker.profile().models().isEmpty())
                .collect(Collectors.groupingBy(
                        worker -> worker.profile().models().get(0), TreeMap::new, Collectors.toList()));
        return byModel.entrySet().stream()
                .filter(model -> model.getValue().stream().anyMatch(worker -> worker.role() == Role.PREFILL))
                .flatMap(model ->
                        Stream.of(Role.values()).map(role -> of(model.getKey(), role, model.getValue(), nowNanos)))
                .toList();
    }

    private static RoleLoad of(String model, Role role, List<Worker> all, long nowNanos) {
        List<Worker> workers =
                all.stream().filter(worker -> worker.role() == role).toList();
        return new RoleLoad(
                model,
                role,
                workers.stream()
                        .mapToLong(worker -> worker.load().ownRequests())
                        .sum(),
                workers.stream()
                        .mapToDouble(worker -> worker.load().snapshot(nowNanos).queueSeconds())
                        .sum());
    }
}
