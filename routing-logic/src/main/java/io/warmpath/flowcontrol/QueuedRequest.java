package io.warmpath.flowcontrol;

import com.dynatrace.hash4j.hashing.Hashing;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Rejection;
import io.warmpath.fleet.WorkerSelector;
import io.warmpath.settings.PolicyClass;
import java.time.Duration;
import java.util.Comparator;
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

    /** The most that any of its workers held when it asked. */
    int cachedTokens;

    long number;
    long joinedNanos;
    Runnable cancelTimer = () -> {};
    private long strictPriority;
    private double score;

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

    int cost() {
        return Math.max(1, uncachedTokens());
    }

    /** Fixes its place in {@link #ORDER}, before it joins a queue. Arrivals count from any fixed {@code originNanos}. */
    void rank(PolicyClass.Order order, long originNanos) {
        double arrivalSeconds = (double) (arrivalNanos - originNanos) / 1e9;
        double jump = Math.max(0, Objects.requireNonNullElse(hints.priority(), 0));
        strictPriority = order == PolicyClass.Order.EDF ? 0 : Objects.requireNonNullElse(hints.strictPriority(), 0L);
        score = switch (order) {
            case FCFS -> jump - arrivalSeconds;
            case WSPT -> (1 + jump) / cost();
            // A class has one goal for all its requests, so the earliest arrival is due first.
            case EDF -> -arrivalSeconds;
        };
    }
}
