package io.warmpath.flowcontrol;

import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.settings.SteeringSettings;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Holds requests for declared models that have no worker, until the first worker is ready. Thread-safe. */
public final class ScaleFromZeroQueue {
    private static final String CLASS = "awaiting_worker";
    private static final Duration LONGEST_WAIT = Duration.ofHours(1);

    /** Long enough for an autoscaler, which polls, to see that the model was wanted. */
    private static final long REFUSAL_SHOWS_NANOS = Duration.ofSeconds(60).toNanos();

    /** It has one class for each model, which no worker is ever too busy for. */
    public final FlowController queues;

    private final Fleet fleet;
    private final TimeSource time;
    private final Map<String, Long> refusedAtNanos = new ConcurrentHashMap<>();

    public ScaleFromZeroQueue(Fleet fleet, RoutingSettings settings, TimeSource time, QueueMeter.Source meters) {
        this.fleet = fleet;
        this.time = time;
        this.queues = new FlowController(queueSettings(settings), time, meters, new AtomicLong());
    }

    public void reconfigure(RoutingSettings settings) {
        queues.reconfigure(queueSettings(settings));
    }

    private static AdmissionSettings queueSettings(RoutingSettings settings) {
        Map<String, ClassProfile> profiles = new HashMap<>();
        settings.steering().waitByModel().forEach((model, wait) -> profiles.put(model, profile(wait)));
        AdmissionSettings classes = settings.admission();
        return new AdmissionSettings(null, profiles, classes.batchTokens(), LONGEST_WAIT, classes.queuedBytes() / 2);
    }

    private static ClassProfile profile(Duration wait) {
        return ClassProfile.of(PolicyClass.unlimited(CLASS, 1, wait));
    }

    /** How long a request may wait for the model's first worker; null unless the model is declared and has no worker. */
    public @Nullable Duration waitFor(
            @Nullable String model, @Nullable ModelWorkers served, SteeringSettings steering) {
        Duration wait = model == null || steering.shadow()
                ? null
                : steering.waitByModel().get(model);
        if (wait == null) {
            return null;
        }
        // A pod that has just joined may serve the model, which is a reason to wait but not to refuse.
        boolean hasNoWorker = served != null
                ? (wait.isZero() ? served.allFailing(time.nanoTime()) : served.allDown(time.nanoTime()))
                : !wait.isZero() || fleet.knowsEveryModel();
        return hasNoWorker ? wait : null;
    }

    /** Returns the longest that the request will wait, or null if there is no room for it. */
    public @Nullable Duration hold(String model, Duration wait, QueuedRequest request) {
        return queues.admit(new FlowController.Scope(model, profile(wait), 1), request, WorkerSnapshot.EMPTY, () -> 0);
    }

    public void refused(String model) {
        refusedAtNanos.put(model, time.nanoTime());
    }

    public boolean refusedLately(String model) {
        Long at = refusedAtNanos.get(model);
        return at != null && time.nanoTime() - at < REFUSAL_SHOWS_NANOS;
    }
}
