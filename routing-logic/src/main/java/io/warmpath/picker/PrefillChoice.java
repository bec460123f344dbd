package io.warmpath.picker;

import io.warmpath.engine.Disaggregation;
import io.warmpath.fleet.PrefillQueue;
import io.warmpath.fleet.Worker;
import io.warmpath.picker.WorkerChooser.Choice;
import io.warmpath.policy.WorkerCandidate;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Says, for one request, whether a decode worker should leave the prompt to the best prefill worker.
 *
 * <p>By cost, it takes the way that causes less delay: the request's own time to its first token, plus what its prefill
 * costs others. On a decode worker that stalls every running request. On a prefill worker it holds up those that come
 * next, of which there will be about as many as wait there now. A way that would miss the request's goal is not taken.
 *
 * @param prefiller null if there is none
 */
record PrefillChoice(@Nullable Choice prefiller, PickOptions options, long nowNanos) {
    boolean isRemote(Worker worker, WorkerCandidate decode) {
        if (prefiller == null || worker.disaggregation().mode() == Disaggregation.Mode.PREFILL_AND_DECODE) {
            return false;
        } else if (worker.needsOtherRole()) {
            return true;
        }
        OptionalInt threshold = options.prefill().remoteTokens();
        if (threshold.isPresent()) {
            return decode.match().uncachedTokens() >= threshold.getAsInt();
        } else if (!options.isFree().test(prefiller.worker())) {
            return false;
        }
        WorkerCandidate other = prefiller.candidate();
        double alone = secondsAlone(decode);
        double split = secondsSplit(worker, decode, other);
        FirstTokenLimit goal = options.goal();
        if (goal != null && !goal.isMetBy(worker, decode, Math.max(alone, split), nowNanos)) {
            return split < alone;
        }
        return split + other.requests() * prefillSeconds(other) < alone + decode.requests() * prefillSeconds(decode);
    }

    double firstTokenSeconds(Worker worker, WorkerCandidate decode) {
        return prefiller != null && isRemote(worker, decode)
                ? secondsSplit(worker, decode, prefiller.candidate())
                : secondsAlone(decode);
    }

    /** To the first token, on a worker that computes the prompt itself. */
    static double secondsAlone(WorkerCandidate worker) {
        return worker.queueSeconds() + prefillSeconds(worker) + stepSeconds(worker);
    }

    /** The decode worker's queue drains during the prefill. */
    private double secondsSplit(Worker worker, WorkerCandidate decode, WorkerCandidate other) {
        return Math.max(decode.queueSeconds() + stepSeconds(decode), secondsAlone(other))
                + worker.handoverTime().seconds(decode.match().uncachedTokens(), nowNanos);
    }

    private static double prefillSeconds(WorkerCandidate worker) {
        double uncached = worker.match().uncachedTokens();
        return worker.load().speed().seconds(uncached, Math.max(0, worker.promptTokens() - uncached));
    }

    private static double stepSeconds(WorkerCandidate worker) {
        return PrefillQueue.STEP_TOKENS * worker.load().secondsPerToken();
    }
}
