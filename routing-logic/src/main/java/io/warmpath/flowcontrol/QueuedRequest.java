package io.warmpath.flowcontrol;

import com.dynatrace.hash4j.hashing.Hashing;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Rejection;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSelector;
import io.warmpath.settings.PolicyClass;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A request as flow control knows it, from the moment that it asks to be admitted. Unless it is withdrawn, it is
 * dispatched or rejected exactly once. Its {@link FlowController}'s lock guards it until then.
 */
public final class QueuedRequest {
    /** Who goes first among one tenant's requests. */
    static final Comparator<QueuedRequest> ORDER = (one, other) -> {
        if (one.strictPriority != other.strictPriority) {
            return Long.compare(other.strictPriority, one.strictPriority);
        }
        return one.score != other.score
                ? Double.compare(other.score, one.score)
                : Long.compare(one.number, other.number);
    };

    final WorkerSelector selector;
    final QueueHints hints;
    /** A digest, since a client chooses the name. */
    final long tenant;

    final int promptTokens;
    final long bytes;
    public final long arrivalNanos;
    final Consumer<FlowController.Grant> dispatch;
    final Runnable resume;

    /** What it waits for, beside its class's thresholds. */
    Gate gate = Gate.OPEN;

    /** The prefill workers that could compute its prompt when it asked. */
    List<Worker> prefillers = List.of();

    /** In place of its class's limit on its wait. */
    @Nullable
    Duration giveUpAfter;

    /** When the time to its first token began; null for a request that can have no goal. */
    @Nullable
    Long goalStartNanos;

    @Nullable
    Duration askedGoal;

    @Nullable
    FirstTokenGoal goal;

    /** The most that any of its workers held when it asked. */
    int cachedTokens;

    long number;
    long joinedNanos;
    Runnable cancelTimer = () -> {};
    private long strictPriority;
    private double score;
    private long originNanos;

    /** Null unless it is waiting. */
    @Nullable
    ClassQueue queue;

    volatile long waitedNanos;
    volatile @Nullable Rejection rejection;

    /**
     * Describes a request.
     *
     * @param bytes the memory that its wait would take
     * @param dispatch picks and reserves a worker; called under the flow-control lock, so that the next request sees the reservation
     * @param resume called under no lock, once a request that waited has been dispatched or rejected
     */
    public QueuedRequest(
            WorkerSelector selector,
            QueueHints hints,
            int promptTokens,
            long bytes,
            long arrivalNanos,
            Consumer<FlowController.Grant> dispatch,
            Runnable resume) {
        this.selector = selector;
        this.hints = hints;
        this.tenant = Hashing.xxh3_64().hashCharsToLong(Objects.requireNonNullElse(hints.tenant(), ""));
        this.promptTokens = promptTokens;
        this.bytes = bytes;
        this.arrivalNanos = arrivalNanos;
        this.dispatch = dispatch;
        this.resume = resume;
    }

    /** Call before it asks to be admitted. */
    public QueuedRequest behind(Gate ownGate) {
        gate = ownGate;
        return this;
    }

    /** Call before it asks to be admitted. Null leaves the limit to its class. */
    public QueuedRequest waitingAtMost(@Nullable Duration limit) {
        giveUpAfter = limit;
        return this;
    }

    /** Lets it have a first-token goal: the one that it asks for, or else its class's. Call before it asks to be admitted. */
    public void timedFrom(long startNanos, @Nullable Duration asked, List<Worker> eligiblePrefillers) {
        prefillers = eligiblePrefillers;
        goalStartNanos = startNanos;
        askedGoal = asked;
    }

    public Duration waited() {
        return Duration.ofNanos(waitedNanos);
    }

    public @Nullable Rejection rejection() {
        return rejection;
    }

    /** The class or family that it names. */
    @Nullable
    String className() {
        return hints.assignedClass() != null ? hints.assignedClass() : hints.policyClass();
    }

    int uncachedTokens() {
        return promptTokens - cachedTokens;
    }

    /** In an order that is not by age, only its strict priority counts between replicas. */
    QueueReport.Claim claim(PolicyClass.Order order, long nowNanos) {
        return new QueueReport.Claim(
                strictPriority, order == PolicyClass.Order.WSPT ? 0 : score + (nowNanos - originNanos) / 1e9);
    }

    int cost() {
        return Math.max(1, uncachedTokens());
    }

    /** Fixes its place in {@link #ORDER}, before it joins a queue. Arrivals count from any fixed {@code originNanos}. */
    void rank(PolicyClass.Order order, long originNanos, Duration longestWait) {
        this.originNanos = originNanos;
        // With a goal, it is due that much sooner than a request that can take the longest wait.
        long arrival = goal == null ? arrivalNanos : goal.deadlineNanos() - longestWait.toNanos();
        double arrivalSeconds = (double) (arrival - originNanos) / 1e9;
        int priority = Objects.requireNonNullElse(hints.priority(), 0);
        double jump = Math.max(0, priority);
        // Priorities decide who is refused for a goal, so there they count in every order, and below 0 too.
        strictPriority = order == PolicyClass.Order.EDF && goal == null
                ? 0
                : Objects.requireNonNullElse(hints.strictPriority(), 0L);
        if (goal != null && order != PolicyClass.Order.WSPT) {
            score = priority - arrivalSeconds;
            return;
        }
        score = switch (order) {
            case FCFS -> jump - arrivalSeconds;
            case WSPT -> (1 + jump) / cost();
            // A class has one goal for all its requests, so the earliest arrival is due first.
            case EDF -> -arrivalSeconds;
        };
    }
}
