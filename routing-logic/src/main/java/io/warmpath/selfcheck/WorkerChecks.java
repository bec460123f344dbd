package io.warmpath.selfcheck;

import io.warmpath.fleet.Worker;
import io.warmpath.time.Throttle;

/** The self-check's results for one worker. Thread-safe. */
public final class WorkerChecks {
    /** Our token ids against those that the worker renders. */
    public final CheckWindow tokenIds = new CheckWindow(4);

    /** Our count of the prompt's tokens against {@code usage}. */
    public final CheckWindow promptCount = new CheckWindow(4);

    /** The hit that KV events promised against {@code usage}. Blocks can be evicted while a request waits, so it may miss more. */
    public final CheckWindow cachedCount = new CheckWindow(6);

    /** Paces the requests that are compared. */
    public final Throttle samples = new Throttle();

    final Throttle timings = new Throttle();

    boolean tokensDisagree() {
        return tokenIds.isBroken() || promptCount.isBroken();
    }

    boolean inDoubt() {
        return tokenIds.isInDoubt() || promptCount.isInDoubt() || cachedCount.isInDoubt();
    }

    /** Records a comparison in one of the windows. Returns whether that broke or restored the check. */
    synchronized boolean record(CheckWindow check, boolean agrees, Worker worker) {
        boolean changed = check.record(agrees);
        worker.setDisagreement(tokensDisagree(), cachedCount.isBroken());
        return changed;
    }
}
