package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.policy.WorkerCandidate;

/**
 * Learns how many requests an engine runs at once, as by vLLM's {@code max_num_seqs}, which it does not report. The limit
 * shows when requests wait in the engine though it has KV space and little to prefill. Thread-safe.
 */
public final class BatchLimit {
    /** So many may just have missed a step. */
    private static final int USUALLY_WAITING = 2;

    /** Above this, they wait for KV space. */
    private static final double FULL_CACHE_SHARE = 0.9;

    /** The limit rises by one with each scrape that does not confirm it, and is forgotten after this many. */
    private static final int SCRAPES_REMEMBERED = 60;

    private static final double SAME_WITHIN_SHARE = 0.03;

    private volatile int requests = Integer.MAX_VALUE;

    @GuardedBy("this")
    private int scrapesLeft;

    /** How many ran when requests last seemed to wait for a seat. */
    @GuardedBy("this")
    private int blockedAt;

    public int requests() {
        return requests;
    }

    /** {@code load} is the worker's by our own account, at the time of the scrape. */
    public synchronized void scraped(int running, int waiting, double cacheShare, WorkerCandidate.Load load) {
        double mostAwaitingPrefill = load.queueSeconds() / (PrefillQueue.STEP_TOKENS * load.secondsPerToken());
        boolean blocked =
                waiting > USUALLY_WAITING + mostAwaitingPrefill && running > 0 && cacheShare < FULL_CACHE_SHARE;
        // A burst also leaves requests waiting, but not twice behind as many running ones.
        boolean confirmed = blocked && Math.abs(running - blockedAt) <= SAME_WITHIN_SHARE * running;
        blockedAt = blocked ? running : blockedAt;
        if (confirmed) {
            requests = running;
            scrapesLeft = SCRAPES_REMEMBERED;
        } else if (scrapesLeft > 0) {
            requests = --scrapesLeft == 0 ? Integer.MAX_VALUE : Math.max(running, requests + 1);
        }
    }
}
