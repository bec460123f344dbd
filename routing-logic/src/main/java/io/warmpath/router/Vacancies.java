package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.admission.Applicant;
import io.warmpath.admission.QueueMeter;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Requests for declared models that have no worker: they wait for the first, or are refused. Thread-safe. */
final class Vacancies {
    private static final String CLASS = "awaiting_worker";
    private static final Duration LONGEST_WAIT = Duration.ofHours(1);

    /** Long enough for an autoscaler, which polls, to see that the model was wanted. */
    private static final long REFUSAL_SHOWS_NANOS = Duration.ofSeconds(60).toNanos();

    private final Admission queues;
    private final TimeSource scheduler;
    private final Map<String, Long> refusedAtNanos = new ConcurrentHashMap<>();

    Vacancies(RoutingSettings settings, TimeSource scheduler, QueueMeter.Source meters) {
        AdmissionSettings classes = settings.admission();
        this.scheduler = scheduler;
        this.queues = new Admission(
                new AdmissionSettings(null, Map.of(), classes.batchTokens(), LONGEST_WAIT, classes.queuedBytes() / 2),
                scheduler,
                meters);
    }

    Admission queues() {
        return queues;
    }

    /** Whether the model is declared, and known to have no worker. */
    static boolean concern(RouterParts router, String model, @Nullable ModelWorkers served) {
        Duration wait = router.settings().steering().waitByModel().get(model);
        if (wait == null || router.settings().steering().shadow()) {
            return false;
        }
        if (served != null) {
            return served.allFailing(router.scheduler().nanoTime());
        }
        // A pod that has just joined may be the one, which is a reason to wait but not to refuse.
        return !wait.isZero() || router.fleet().knowsEveryModel();
    }

    void take(RouterParts router, String model, Intent intent, Caller caller) {
        Duration wait = Objects.requireNonNull(
                router.settings().steering().waitByModel().get(model));
        Sleeper sleeper = new Sleeper(router, model, intent, caller);
        if (wait.isZero() || caller.onlyAsks()) {
            sleeper.refuse(0);
            return;
        }
        PolicyClass only = new PolicyClass(
                CLASS, 1, PolicyClass.Order.FCFS, PolicyClass.Thresholds.NONE, PolicyClass.Limits.NONE, wait);
        ClassProfile profile =
                new ClassProfile(List.of(only), Map.of(CLASS, new TreeMap<>(Map.of(0L, only))), CLASS, false);
        Applicant.Lane lane = new Lanes.OfModel(router.fleet(), router.rosters(), model);
        queues.apply(
                new Admission.Scope(model, profile, 1),
                sleeper,
                new Applicant.Request(
                        lane, null, intent.hints().tenant(), 0, 0, 0, 0, caller.waitingBytes(), caller.arrivalNanos()),
                List.of());
    }

    boolean refusedLately(String model) {
        Long at = refusedAtNanos.get(model);
        return at != null && scheduler.nanoTime() - at < REFUSAL_SHOWS_NANOS;
    }

    /** It keeps no prompt, since the worker that it waits for will have an empty cache. */
    private final class Sleeper implements Applicant {
        private final RouterParts router;
        private final String model;
        private final Intent intent;
        private final Caller caller;

        Sleeper(RouterParts router, String model, Intent intent, Caller caller) {
            this.router = router;
            this.model = model;
            this.intent = intent;
            this.caller = caller;
        }

        @Override
        public Runnable dispatch(Grant grant) {
            return () -> {
                ModelWorkers pool = router.fleet().poolFor(model);
                if (pool == null) {
                    refuse(grant.waitedNanos());
                    return;
                }
                Intent served = intent.inPool(pool);
                Tickets tickets = Tickets.blank(Reason.AWAITED_WORKER, caller.bodyBytes());
                new Application(
                                router,
                                served,
                                caller.after(Duration.ofNanos(grant.waitedNanos())),
                                tickets,
                                Application.Sampler.NONE)
                        .submit(served.roster(router));
            };
        }

        @Override
        public void reject(Rejection rejection, long waitedNanos) {
            refuse(waitedNanos);
        }

        void refuse(long waitedNanos) {
            if (!caller.onlyAsks()) {
                refusedAtNanos.put(model, scheduler.nanoTime());
            }
            caller.decision()
                    .complete(RoutingDecision.unplaced(
                            Reason.NO_HEALTHY_WORKER, model, model, Duration.ofNanos(waitedNanos)));
        }

        /** The proxy's timer can be extended only once, so this allows for a policy class's queue as well. */
        @Override
        public void waits(Duration longest, Runnable withdraw) {
            AdmissionSettings classes = router.settings().admission();
            caller.waits(classes.isOn() ? longest.plus(classes.longestWait()) : longest, withdraw);
        }
    }
}
