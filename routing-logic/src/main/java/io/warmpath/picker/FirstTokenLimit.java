package io.warmpath.picker;

import io.warmpath.fleet.Worker;
import io.warmpath.policy.WorkerCandidate;

/** What a request's goal asks of its worker. {@code seconds} is the predicted time from now to the first token. */
public interface FirstTokenLimit {
    boolean isMetBy(Worker worker, WorkerCandidate candidate, double seconds, long nowNanos);

    /** Whether, if all workers would be late, this one should be tried. */
    boolean isToBeProbed(Worker worker, long nowNanos);

    /** Hears the choice, and says whether the request is to go. */
    boolean accepts(Worker worker, WorkerCandidate candidate, double seconds, long nowNanos);
}
