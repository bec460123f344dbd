package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Pool;
import io.warmpath.fleet.Worker;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the queues that a pool's requests wait in. */
final class Scopes {
    private Scopes() {}

    /**
     * Null if they never wait. An adapter, or another name for a model, shares the model's queues unless it has a
     * profile of its own. A request that names no model counts as one for the first worker's.
     */
    static Admission.@Nullable Scope of(Pool pool, Worker first, Fleet fleet, AdmissionSettings settings) {
        if (!settings.isOn()) {
            return null;
        }
        List<String> names = first.profile().models();
        String base = names.isEmpty() ? pool.model() : names.get(0);
        String model = Stream.concat(Stream.of(pool.model()), names.stream())
                .filter(settings.profileByModel()::containsKey)
                .findFirst()
                .orElse(base);
        ClassProfile profile = settings.profileByModel().getOrDefault(model, settings.profile());
        if (profile == null) {
            return null;
        }
        List<Worker> workers =
                Objects.requireNonNullElse(fleet.poolFor(model), pool).workers();
        long servers =
                workers.stream().map(worker -> worker.id().address()).distinct().count();
        return new Admission.Scope(model, profile, (int) servers);
    }
}
