package io.warmpath.admission;

import io.warmpath.api.Rejection;
import io.warmpath.fleet.Worker;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All of one router's queues. Thread-safe: this object's monitor is the admission lock.
 *
 * <p>A request leaves a queue under that lock, so exactly one of dispatch, expiry and withdrawal wins. Applicants'
 * callers hold locks of their own, and are therefore told outside it, and queues drain on the timer's thread.
 */
public final class Admission {
    /** Changes of health and of scraped load wake nobody, so blocked queues look again this often. */
    private static final long LONGEST_SLEEP_NANOS = Duration.ofMillis(100).toNanos();

    private static final long SHORTEST_SLEEP_NANOS = Duration.ofMillis(1).toNanos();

    /** Then other timers get a turn. */
    private static final int DISPATCHES_AT_ONCE = 64;

    /**
     * The queues that a request belongs to.
     *
     * @param servers how many servers the model has, healthy or not
     */
    public record Scope(String model, ClassProfile profile, int servers) {}

    private final AdmissionSettings settings;
    private final TimeSource scheduler;
    private final QueueMeter.Source meters;
    private final long originNanos;
    private final Map<String, ModelQueues> byModel = new HashMap<>();
    /** Models can share workers, so they take turns too. */
    private final Set<ModelQueues> backlogged = new LinkedHashSet<>();

    private long joined;
    private long queuedBytes;
    private boolean stopping;
    private @Nullable Runnable stopDrainTimer;
    private long drainAtNanos;

    public Admission(AdmissionSettings settings, TimeSource scheduler, QueueMeter.Source meters) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.meters = meters;
        this.originNanos = scheduler.nanoTime();
    }

    /** Dispatches, queues or rejects a request, which could go to these workers of its lane. */
    public void apply(Scope scope, Applicant applicant, Applicant.Request request, List<Worker> workers) {
        decide(scope, applicant, request, workers).run();
    }

    private synchronized Runnable decide(
            Scope scope, Applicant applicant, Applicant.Request request, List<Worker> workers) {
        long now = scheduler.nanoTime();
        ModelQueues model = byModel.computeIfAbsent(
                scope.model(), name -> new ModelQueues(name, scope.profile(), settings.batchTokens(), meters));
        ClassQueue queue = model.queueFor(request);
        if (queue.letsThrough(request.lane(), workers, now)) {
            return applicant.dispatch(queue.grant(request, workers, 0, now));
        }
        Rejection rejection = reachedLimit(queue, request, scope.servers());
        if (rejection != null) {
            return () -> applicant.reject(rejection, 0);
        }
        double arrivalSeconds = (double) (request.arrivalNanos() - originNanos) / 1e9;
        return enqueue(
                model, queue, new Waiter(applicant, request, queue.rules.order(), joined++, arrivalSeconds, now));
    }

    private @Nullable Rejection reachedLimit(ClassQueue queue, Applicant.Request request, int servers) {
        if (stopping) {
            return queue.rejection(Rejection.Limit.SHUTDOWN, 0, 0);
        }
        Rejection ofClass = queue.reachedLimit(servers);
        if (ofClass == null && request.bytes() > settings.queuedBytes() - queuedBytes) {
            return queue.rejection(Rejection.Limit.QUEUED_BYTES, queuedBytes, settings.queuedBytes());
        }
        return ofClass;
    }

    private Runnable enqueue(ModelQueues model, ClassQueue queue, Waiter waiter) {
        // Behind others in its lane, it cannot go before the drain that they already wait for.
        if (!queue.hasWaitersIn(waiter.request.lane())) {
            drainIn(0);
        }
        queue.add(waiter);
        queuedBytes += waiter.request.bytes();
        backlogged.add(model);
        Duration own = queue.rules.giveUpAfter();
        Duration allowed = own != null && own.compareTo(settings.longestWait()) < 0 ? own : settings.longestWait();
        long leftNanos = Math.max(0, allowed.toNanos() - (waiter.joinedNanos - waiter.request.arrivalNanos()));
        waiter.stopTimer = scheduler.schedule(
                leftNanos, () -> expire(model, queue, waiter, allowed).run());
        return () -> waiter.applicant.waits(Duration.ofNanos(leftNanos), () -> withdraw(model, queue, waiter));
    }

    private synchronized Runnable expire(ModelQueues model, ClassQueue queue, Waiter waiter, Duration allowed) {
        if (!remove(model, queue, waiter)) {
            return () -> {};
        }
        long now = scheduler.nanoTime();
        long waited = now - waiter.joinedNanos;
        queue.waited(waited);
        long ageMillis = Duration.ofNanos(now - waiter.request.arrivalNanos()).toMillis();
        Rejection rejection = queue.rejection(Rejection.Limit.WAIT_MS, ageMillis, allowed.toMillis());
        return () -> waiter.applicant.reject(rejection, waited);
    }

    private synchronized void withdraw(ModelQueues model, ClassQueue queue, Waiter waiter) {
        if (remove(model, queue, waiter)) {
            queue.meter.cancelled();
        }
    }

    private boolean remove(ModelQueues model, ClassQueue queue, Waiter waiter) {
        if (!model.remove(queue, waiter)) {
            return false;
        }
        waiter.stopTimer.run();
        queuedBytes -= waiter.request.bytes();
        if (model.all().stream().allMatch(ClassQueue::isEmpty)) {
            backlogged.remove(model);
        }
        return true;
    }

    /** How many requests wait, for each model that has any. */
    public synchronized Map<String, Long> waiting() {
        Map<String, Long> counts = new HashMap<>();
        byModel.forEach((name, model) -> counts.put(
                name, model.all().stream().mapToLong(ClassQueue::size).sum()));
        counts.values().removeIf(count -> count == 0);
        return counts;
    }

    /** A prefill or a request has ended, so a worker may be free. */
    public void loadFell() {
        if (settings.isOn()) {
            synchronized (this) {
                if (!backlogged.isEmpty()) {
                    drainIn(0);
                }
            }
        }
    }

    private void drainIn(long nanos) {
        long due = scheduler.nanoTime() + nanos;
        if (stopDrainTimer != null) {
            if (drainAtNanos - due <= 0) {
                return;
            }
            stopDrainTimer.run();
        }
        drainAtNanos = due;
        stopDrainTimer = scheduler.schedule(nanos, this::drain);
    }

    private void drain() {
        synchronized (this) {
            if (stopDrainTimer != null) {
                stopDrainTimer.run();
                stopDrainTimer = null;
            }
        }
        try {
            for (int i = 0; i < DISPATCHES_AT_ONCE; i++) {
                Runnable tellCaller = dispatchNext();
                if (tellCaller == null) {
                    return;
                }
                tellCaller.run();
            }
        } finally {
            sleepWhileBlocked();
        }
    }

    private synchronized @Nullable Runnable dispatchNext() {
        long now = scheduler.nanoTime();
        for (ModelQueues model : backlogged) {
            ModelQueues.Turn turn = model.next(now);
            if (turn != null) {
                backlogged.remove(model);
                backlogged.add(model);
                return dispatch(model, turn.queue(), turn.waiter(), now);
            }
        }
        return null;
    }

    private Runnable dispatch(ModelQueues model, ClassQueue queue, Waiter waiter, long nowNanos) {
        List<Worker> workers = waiter.request.lane().workers(nowNanos);
        if (workers.isEmpty()) {
            return () -> {}; // its last worker failed this instant, so it stays
        }
        long waited = nowNanos - waiter.joinedNanos;
        queue.charge(waiter);
        remove(model, queue, waiter);
        queue.waited(waited);
        return waiter.applicant.dispatch(queue.grant(waiter.request, workers, waited, nowNanos));
    }

    private synchronized void sleepWhileBlocked() {
        backlogged.stream()
                .flatMap(model -> model.all().stream())
                .mapToLong(ClassQueue::nanosUntilReady)
                .min()
                .ifPresent(nanos -> drainIn(Math.max(SHORTEST_SLEEP_NANOS, Math.min(LONGEST_SLEEP_NANOS, nanos))));
    }

    /** Rejects all that wait, and all that would from now on. A proxy would otherwise send them on when we stop. */
    public void stop() {
        rejectAll().forEach(Runnable::run);
    }

    private synchronized List<Runnable> rejectAll() {
        stopping = true;
        long now = scheduler.nanoTime();
        List<Runnable> answers = new ArrayList<>();
        for (ModelQueues model : List.copyOf(backlogged)) {
            for (ClassQueue queue : model.all()) {
                while (!queue.isEmpty()) {
                    Waiter waiter = Objects.requireNonNull(queue.anyHead());
                    remove(model, queue, waiter);
                    Rejection rejection = queue.rejection(Rejection.Limit.SHUTDOWN, 0, 0);
                    answers.add(() -> waiter.applicant.reject(rejection, now - waiter.joinedNanos));
                }
            }
        }
        return answers;
    }
}
