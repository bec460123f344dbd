package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.WorkerId;
import io.warmpath.policy.Candidate;

/**
 * How one worker stood for one request.
 *
 * @param requests those that it was running or had waiting
 * @param queueSeconds the prefill that the request would wait for
 * @param cost the policy's, or NaN where it was not worked out
 */
public record WorkerScore(
        WorkerId worker,
        Role role,
        Mode mode,
        int cachedTokens,
        int requests,
        double queueSeconds,
        double cost,
        boolean chosen) {
    static WorkerScore of(Offer offer, Candidate candidate, double cost, boolean chosen) {
        return new WorkerScore(
                offer.worker().id(),
                offer.worker().role(),
                offer.mode(),
                candidate.match().gpuTokens(),
                candidate.load().requests(),
                candidate.load().queueSeconds(),
                cost,
                chosen);
    }
}
