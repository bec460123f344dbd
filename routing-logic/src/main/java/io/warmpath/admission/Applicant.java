package io.warmpath.admission;

import io.warmpath.api.Rejection;
import io.warmpath.fleet.Worker;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A request that asks to be let through. Unless it is withdrawn, it is dispatched or rejected exactly once. */
public interface Applicant {
    /** The workers that could take it. Equal lanes must give the same workers. */
    interface Lane {
        List<Worker> workers(long nowNanos);
    }

    /**
     * What it asks for, fixed when it applies.
     *
     * @param choice the class or family that it names
     * @param cachedTokens the most that any of its workers holds
     * @param bytes the memory that its wait would take
     */
    record Request(
            Lane lane,
            @Nullable String choice,
            @Nullable String tenant,
            int priority,
            long strictPriority,
            int promptTokens,
            int cachedTokens,
            long bytes,
            long arrivalNanos) {

        int uncachedTokens() {
            return Math.max(0, promptTokens - cachedTokens);
        }

        int cost() {
            return Math.max(1, uncachedTokens());
        }
    }

    /**
     * Its leave to go.
     *
     * @param workers those of its lane, of which there is at least one
     * @param isFree which of them are not busy for its class
     */
    record Grant(List<Worker> workers, Predicate<Worker> isFree, String policyClass, long waitedNanos) {}

    /**
     * Chooses and books a worker. Called under the admission lock, so that the next request sees the booking. The result
     * tells the request's caller, and runs under no lock.
     */
    Runnable dispatch(Grant grant);

    /** Called under no lock. */
    void reject(Rejection rejection, long waitedNanos);

    /** It has joined a queue, for at most this long. Called under no lock, so it may have left again. */
    void waits(Duration longest, Runnable withdraw);
}
