package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.WorkerId;
import io.warmpath.policy.WorkerCandidate;

/**
 * One worker as the policy saw it for one request: a row of {@code explain}.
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
    static WorkerScore of(PrefixMatches.WorkerMatch match, WorkerCandidate candidate, double cost, boolean chosen) {
        return new WorkerScore(
                match.worker().id(),
                match.worker().role(),
                match.mode(),
                candidate.match().hitTokens(),
                candidate.load().requests(),
                candidate.load().queueSeconds(),
                cost,
                chosen);
    }
}
