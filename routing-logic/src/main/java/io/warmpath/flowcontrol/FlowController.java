package io.warmpath.flowcontrol;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.api.Rejection;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Admits requests, and holds in queues those that must wait. Thread-safe: this object's monitor is the flow-control lock
 * of docs/contribute/architecture.md.
 *
 * <p>A request leaves its queue under that lock, so exactly one of dispatch, expiry and withdrawal wins. Callers hold
 * locks of their own, so a request is resumed outside the lock, and queues drain on the timer's thread.
 */
public final class FlowController {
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

    private final TimeSource time;
    private final QueueMeter.Source meters;
    private final AtomicLong queuedBytes;
    private final QueueReports reports;
    private final long originNanos;
    private volatile AdmissionSettings settings;

    @GuardedBy("this")
    private final Map<String, ModelQueues> byModel = new HashMap<>();

    /** Models can share workers, so they take turns too. */
    @GuardedBy("this")
    private final Set<ModelQueues> backlogged = new LinkedHashSet<>();

    @GuardedBy("this")
    private long joined;

    @GuardedBy("this")
    private boolean stopping;

    @GuardedBy("this")
    private @Nullable Runnable cancelDrain;

    @GuardedBy("this")
    private long drainAtNanos;

    /** Controllers that share {@code queuedBytes} share the memory for waiting requests. */
    public FlowController(
            AdmissionSettings settings, TimeSource time, QueueMeter.Source meters, AtomicLong queuedBytes) {
        this.queuedBytes = queuedBytes;
        this.reports = new QueueReports(this, time);
        this.settings = settings;
        this.time = time;
        this.meters = meters;
        this.originNanos = time.nanoTime();
    }

    /**
     * Dispatches, rejects or queues a request.
     *
     * @param workers what the request's selector gives now
     * @param cachedTokens the most that any of them holds; asked under the lock, so the answer is still true at dispatch
     * @return the longest that the request will wait, or null if it has been dispatched or rejected
     */
    public synchronized @Nullable Duration admit(
            Scope scope, QueuedRequest request, WorkerSnapshot workers, IntSupplier cachedTokens) {
        long now = time.nanoTime();
        request.cachedTokens = Math.min(request.promptTokens, cachedTokens.getAsInt());
        ModelQueues model =
                queuesOf(scope.model(), Objects.requireNonNullElse(settings.profileOf(scope.model()), scope.profile()));
        ClassQueue queue = model.queueFor(request);
        if (model.lacksClassOf(request)) {
            queue.meter.misnamed();
        }
        FirstTokenGoal goal = setGoal(request, queue);
        if (goal != null && !goal.isPossible(workers, request.prefillers, request.cachedTokens, now)) {
            if (goal.becomesProbe(workers, request.cachedTokens, now)) {
                queue.dispatch(request, workers, false, now);
            } else {
                request.rejection = queue.rejection(goal);
            }
            return null;
        }
        if (queue.letsThrough(request, workers, now)) {
            queue.dispatch(request, workers, false, now);
            return null;
        }
        request.rejection = reachedLimit(queue, request, scope.servers());
        if (request.rejection != null) {
            return null;
        }
        request.number = joined++;
        request.joinedNanos = now;
        enqueue(queue, request);
        if (goal != null && !goal.survives(queue.expectedWaitNanos(request), now)) {
            dequeue(request);
            request.rejection = queue.rejection(goal);
            return null;
        }
        return startTimer(request, queue, now);
    }

    @GuardedBy("this")
    private ModelQueues queuesOf(String model, ClassProfile profile) {
        return byModel.computeIfAbsent(model, name -> new ModelQueues(name, profile, settings, meters));
    }

    private @Nullable FirstTokenGoal setGoal(QueuedRequest request, ClassQueue queue) {
        Duration goal = request.askedGoal != null ? request.askedGoal : settings.goalOf(queue.rules);
        Long start = request.goalStartNanos;
        if (goal != null && start != null) {
            request.goal = new FirstTokenGoal(
                    goal, queue.model.tightestGoal.orElse(goal), start, request.promptTokens, queue, time.nanoTime());
            request.gate = request.goal;
        }
        return request.goal;
    }

    /** Returns the longest that the request will wait. */
    @GuardedBy("this")
    private Duration startTimer(QueuedRequest request, ClassQueue queue, long nowNanos) {
        Duration own = request.giveUpAfter != null ? request.giveUpAfter : queue.rules.giveUpAfter();
        Duration allowed = own != null && own.compareTo(settings.longestWait()) < 0 ? own : settings.longestWait();
        long untilLimit = allowed.toNanos() - (nowNanos - request.arrivalNanos);
        FirstTokenGoal goal = request.goal;
        long untilLate = goal == null ? Long.MAX_VALUE : goal.latestStartNanos() - nowNanos;
        long leftNanos = Math.max(0, Math.min(untilLimit, untilLate));
        request.cancelTimer = time.schedule(leftNanos, () -> {
            if (expire(request, allowed, untilLate < untilLimit ? goal : null)) {
                request.resume.run();
            }
        });
        return Duration.ofNanos(leftNanos);
    }

    @GuardedBy("this")
    private @Nullable Rejection reachedLimit(ClassQueue queue, QueuedRequest request, int servers) {
        if (stopping) {
            return queue.rejection(Rejection.Limit.SHUTDOWN, 0, 0);
        }
        Rejection ofClass = queue.reachedLimit(servers);
        if (ofClass == null && request.bytes > settings.queuedBytes() - queuedBytes.get()) {
            return queue.rejection(Rejection.Limit.QUEUED_BYTES, queuedBytes.get(), settings.queuedBytes());
        }
        return ofClass;
    }

    @GuardedBy("this")
    private void enqueue(ClassQueue queue, QueuedRequest request) {
        // Behind others that wait for the same workers, it cannot go before the drain that is due already.
        if (!queue.hasRequestsFor(request.selector)) {
            drainIn(0);
        }
        request.rank(queue.rules.order(), originNanos, settings.longestWait());
        queue.add(request);
        queuedBytes.addAndGet(request.bytes);
        backlogged.add(queue.model);
        reports.changed(queue.model);
    }

    /** Returns the queue that the request was in, or null if it had left. */
    @GuardedBy("this")
    private @Nullable ClassQueue dequeue(QueuedRequest request) {
        ClassQueue queue = request.queue;
        if (queue != null) {
            queue.model.remove(queue, request);
            queuedBytes.addAndGet(-request.bytes);
            request.waitedNanos = time.nanoTime() - request.joinedNanos;
            if (queue.model.size() == 0) {
                backlogged.remove(queue.model);
            }
        }
        return queue;
    }

    @GuardedBy("this")
    private Map<QueuedRequest, ClassQueue> dequeueAll(ModelQueues model) {
        Map<QueuedRequest, ClassQueue> all = new LinkedHashMap<>();
        for (ClassQueue queue : model.all()) {
            for (QueuedRequest head = queue.anyHead(); head != null; head = queue.anyHead()) {
                dequeue(head);
                all.put(head, queue);
            }
        }
        return all;
    }

    private synchronized boolean expire(QueuedRequest request, Duration allowed, @Nullable FirstTokenGoal missed) {
        ClassQueue queue = dequeue(request);
        if (queue == null) {
            return false;
        }
        queue.waited(request.waitedNanos);
        if (missed != null) {
            missed.survives(0, time.nanoTime());
            request.rejection = queue.rejection(missed);
        } else {
            long ageMillis =
                    Duration.ofNanos(time.nanoTime() - request.arrivalNanos).toMillis();
            request.rejection = queue.rejection(Rejection.Limit.WAIT_MS, ageMillis, allowed.toMillis());
        }
        return true;
    }

    /** Takes a cancelled request out of its queue. Returns false if it has been dispatched or rejected instead. */
    public synchronized boolean withdraw(QueuedRequest request) {
        ClassQueue queue = dequeue(request);
        if (queue != null) {
            request.cancelTimer.run();
            queue.meter.cancelled();
        }
        return queue != null;
    }

    /**
     * Moves the queued requests into the new classes, where they keep their arrival times and their deadlines. A model that
     * no longer has classes drains by its old rules.
     */
    public synchronized void reconfigure(AdmissionSettings changed) {
        if (changed.equals(settings)) {
            return;
        }
        settings = changed;
        new LinkedHashMap<>(byModel).forEach(this::replace);
    }

    private synchronized void replace(String model, ModelQueues old) {
        ClassProfile profile = settings.profileOf(model);
        if (profile == null && old.hasDefaultClassOnly()) {
            profile = ClassProfile.DEFAULT;
        }
        if (profile != null) {
            ModelQueues next = new ModelQueues(model, profile, settings, meters);
            byModel.put(model, next);
            for (QueuedRequest request : dequeueAll(old).keySet()) {
                enqueue(next.queueFor(request), request);
            }
            old.closeMeters();
        } else if (old.size() == 0) {
            byModel.remove(model);
            old.closeMeters();
        }
    }

    /** From now on, tells other replicas what waits here and heeds their reports. Null goes back to acting alone. */
    public synchronized void shareWith(@Nullable Consumer<QueueReport> replicas) {
        reports.sendTo(replicas);
        backlogged.forEach(reports::changed);
    }

    /** Call only for a model that is served here. */
    public synchronized void heard(long replica, QueueReport report) {
        ClassProfile profile = settings.profileOf(report.model());
        ModelQueues model =
                profile == null || !reports.isOn() ? byModel.get(report.model()) : queuesOf(report.model(), profile);
        if (model != null && reports.isOn()) {
            model.heard(replica, report, time.nanoTime());
            if (backlogged.contains(model)) {
                drainIn(0);
            }
        }
    }

    /** How many requests wait, for each model that has any. */
    public synchronized Map<String, Long> waiting() {
        Map<String, Long> counts = new HashMap<>();
        byModel.forEach((name, model) -> counts.put(name, model.size()));
        counts.values().removeIf(count -> count == 0);
        return counts;
    }

    /** A prefill or a request has ended, so a worker may be free. */
    public void loadFell() {
        if (queuedBytes.get() > 0) {
            synchronized (this) {
                if (!backlogged.isEmpty()) {
                    drainIn(0);
                }
            }
        }
    }

    @GuardedBy("this")
    private void drainIn(long nanos) {
        long due = time.nanoTime() + nanos;
        if (cancelDrain == null || drainAtNanos - due > 0) {
            cancelDrain();
            drainAtNanos = due;
            cancelDrain = time.schedule(nanos, this::drain);
        }
    }

    private synchronized void cancelDrain() {
        if (cancelDrain != null) {
            cancelDrain.run();
            cancelDrain = null;
        }
    }

    private void drain() {
        cancelDrain();
        try {
            QueuedRequest dispatched;
            for (int i = 0; i < DISPATCHES_AT_ONCE && (dispatched = dispatchNext()) != null; i++) {
                dispatched.resume.run();
            }
        } finally {
            sleepWhileBlocked();
        }
    }

    private synchronized @Nullable QueuedRequest dispatchNext() {
        long now = time.nanoTime();
        for (ModelQueues model : backlogged) {
            QueuedRequest request = model.next(now);
            // Its last worker may have failed this instant, and then it stays.
            WorkerSnapshot workers = request == null ? WorkerSnapshot.EMPTY : request.selector.select(now);
            if (request != null && !workers.isEmpty()) {
                backlogged.remove(model);
                backlogged.add(model);
                ClassQueue queue = Objects.requireNonNull(request.queue);
                model.charge(queue, request, reports.isOn(), now);
                dequeue(request);
                request.cancelTimer.run();
                queue.waited(request.waitedNanos);
                queue.dispatch(request, workers, true, now);
                return request;
            }
        }
        return null;
    }

    private synchronized void sleepWhileBlocked() {
        OptionalLong soonest = backlogged.stream()
                .flatMap(model -> model.all().stream())
                .mapToLong(ClassQueue::nanosUntilReady)
                .min();
        if (soonest.isPresent()) {
            drainIn(Math.max(SHORTEST_SLEEP_NANOS, Math.min(LONGEST_SLEEP_NANOS, soonest.getAsLong())));
        }
    }

    /** Rejects all requests that wait, and all that would from now on. A proxy would otherwise send them on when we stop. */
    public void stop() {
        Map<QueuedRequest, ClassQueue> rejected = new LinkedHashMap<>();
        synchronized (this) {
            stopping = true;
            for (ModelQueues model : List.copyOf(backlogged)) {
                rejected.putAll(dequeueAll(model));
            }
            rejected.forEach((request, queue) -> {
                request.cancelTimer.run();
                request.rejection = queue.rejection(Rejection.Limit.SHUTDOWN, 0, 0);
            });
        }
        rejected.keySet().forEach(request -> request.resume.run());
    }

    /**
     * Permission for a request to go.
     *
     * @param workers the workers that could take it, of which there is at least one
     * @param isFree which of them are not saturated for its class
     * @param queued whether it has waited
     * @param goal what the choice of its worker must meet
     */
    public record Grant(
            WorkerSnapshot workers,
            Predicate<Worker> isFree,
            String policyClass,
            boolean queued,
            @Nullable FirstTokenGoal goal) {}
}
