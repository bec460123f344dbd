package io.warmpath.flowcontrol;

import io.warmpath.fleet.PrefillQueue;
import io.warmpath.fleet.Worker;
import io.warmpath.policy.WorkerCandidate;
import io.warmpath.settings.PolicyClass;

/** One class's test of whether workers are saturated. All comparisons are strict, so a threshold of 0 admits to idle ones. */
final class SaturationDetector implements Gate {
    private final double prefillTokens;
    private final double cacheShare;

    SaturationDetector(PolicyClass.Thresholds thresholds, int batchTokens) {
        this.prefillTokens = Math.min(thresholds.prefillTokens(), thresholds.prefillBatches() * batchTokens);
        this.cacheShare = thresholds.cacheShare();
    }

    /** Its prefill drains at its learned rate. */
    @Override
    public long nanosUntilFree(Worker worker, long nowNanos) {
        WorkerCandidate.Load load = worker.load().snapshot(nowNanos);
        long capacity = worker.profile().capacityTokens();
        if (capacity > 0 && load.activeTokens() > cacheShare * capacity) {
            return UNKNOWN;
        }
        // A step is one batch of the engine. At a threshold of 0, a cached chat turn still counts for its step: a
        // prompt sent earlier would share that step, and hold the turn up. Sent during the last step, it leaves no gap.
        double seconds = prefillTokens == 0
                ? load.queueSeconds() - PrefillQueue.STEP_TOKENS * load.secondsPerToken()
                : (load.queuedTokens() - prefillTokens) * load.secondsPerToken();
        return Math.max(0, (long) Math.ceil(seconds * 1e9));
    }
}
