package io.warmpath.flowcontrol;

import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds the conversations that wait for room in the caches. They take turns by policy class and tenant, and then by age,
 * but no class's thresholds or limits apply. A request that these queues would reject goes on instead. Thread-safe.
 */
public final class SessionQueue {
    public final FlowController queues;

    private volatile AdmissionSettings settings;

    public SessionQueue(
            AdmissionSettings admission, TimeSource time, QueueMeter.Source meters, AtomicLong queuedBytes) {
        this.settings = queueSettings(admission);
        this.queues = new FlowController(settings, time, meters, queuedBytes);
    }

    public void reconfigure(AdmissionSettings admission) {
        settings = queueSettings(admission);
        queues.reconfigure(settings);
    }

    private static AdmissionSettings queueSettings(AdmissionSettings admission) {
        Map<String, ClassProfile> profiles = new HashMap<>();
        admission.profileByModel().forEach((model, profile) -> profiles.put(model, sharesOnly(profile, admission)));
        return new AdmissionSettings(
                sharesOnly(Objects.requireNonNullElse(admission.profile(), ClassProfile.DEFAULT), admission),
                profiles,
                admission.batchTokens(),
                Objects.requireNonNullElse(admission.sessionWait(), Duration.ZERO),
                admission.queuedBytes());
    }

    /** There is no use in waiting past a first-token goal, which then refuses the request. */
    private static ClassProfile sharesOnly(ClassProfile profile, AdmissionSettings admission) {
        return profile.map(rules -> PolicyClass.unlimited(rules.name(), rules.quantum(), admission.goalOf(rules)));
    }

    /** Returns the longest that the request will wait, or null if it goes on at once. */
    public @Nullable Duration hold(
            String model, QueuedRequest request, WorkerSnapshot workers, IntSupplier cachedTokens) {
        ClassProfile profile = Objects.requireNonNull(settings.profileOf(model));
        return queues.admit(new FlowController.Scope(model, profile, 1), request, workers, cachedTokens);
    }
}
