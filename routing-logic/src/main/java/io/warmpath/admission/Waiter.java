package io.warmpath.admission;

import com.dynatrace.hash4j.hashing.Hashing;
import io.warmpath.settings.PolicyClass;
import java.util.Comparator;
import java.util.Objects;

/** One request in a queue. Guarded by the admission lock. */
final class Waiter {
    /** Who goes first among one tenant's requests. */
    static final Comparator<Waiter> ORDER = (one, other) -> {
        if (one.strictPriority != other.strictPriority) {
            return Long.compare(other.strictPriority, one.strictPriority);
        }
        return one.score != other.score
                ? Double.compare(other.score, one.score)
                : Long.compare(one.number, other.number);
    };

    final Applicant applicant;
    final Applicant.Request request;
    final long joinedNanos;
    /** A digest, since a client chooses the name. */
    final long tenant;

    private final long number;
    private final long strictPriority;
    private final double score;

    Runnable stopTimer = () -> {};

    /** {@code arrivalSeconds} counts from any fixed moment. */
    Waiter(
            Applicant applicant,
            Applicant.Request request,
            PolicyClass.Order order,
            long number,
            double arrivalSeconds,
            long nowNanos) {
        this.applicant = applicant;
        this.request = request;
        this.joinedNanos = nowNanos;
        this.tenant = Hashing.xxh3_64().hashCharsToLong(Objects.requireNonNullElse(request.tenant(), ""));
        this.number = number;
        this.strictPriority = order == PolicyClass.Order.EDF ? 0 : request.strictPriority();
        double jump = Math.max(0, request.priority());
        this.score = switch (order) {
            case FCFS -> jump - arrivalSeconds;
            case WSPT -> (1 + jump) / request.cost();
            // A class has one goal for all its requests, so the earliest arrival is due first.
            case EDF -> -arrivalSeconds;
        };
    }
}
