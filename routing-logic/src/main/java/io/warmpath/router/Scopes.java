package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the queues that a pool's requests wait in. */
final class Scopes {
    private Scopes() {}

    /**
     * Null if they never wait. An adapter, or another name for a model, shares the model's queues unless it has a
     * profile of its own. A request that names no model counts as one for the first worker's.
     */
    static Admission.@Nullable Scope of(ModelWorkers pool, Fleet fleet, AdmissionSettings settings) {
        if (!settings.isOn()) {
            return null;
        }
        String model = pool.nameIn(settings.profileByModel());
        ClassProfile profile = settings.profileByModel().getOrDefault(model, settings.profile());
        return profile == null
                ? null
                : new Admission.Scope(
                        model,
                        profile,
                        Objects.requireNonNullElse(fleet.poolFor(model), pool).servers());
    }
}
