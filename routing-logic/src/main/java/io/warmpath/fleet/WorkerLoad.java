package io.warmpath.fleet;

import io.warmpath.policy.Candidate;

/**
 * The work on one worker. Thread-safe.
 *
 * <p>Our own bookings are the fresh signal; scrapes only add what they cannot show: output, and other senders' work.
 */
public final class WorkerLoad {
    /** What a request's place in the queue counts for beyond its prompt. */
    public static final double STEP_TOKENS = PrefillQueue.STEP_TOKENS;

    /** One request on the worker. */
    public static final class Booking {
        private final PrefillQueue.Entry place;
        private final long atNanos;
        private final double workUntilFirstToken;
        private final boolean mirrored;

        private Booking(PrefillQueue.Entry place, long atNanos, double workUntilFirstToken, boolean mirrored) {
            this.mirrored = mirrored;
            this.place = place;
            this.atNanos = atNanos;
            this.workUntilFirstToken = workUntilFirstToken;
        }
    }

    private final PrefillRateEstimator pace = PrefillRateEstimator.ofWorker();
    private final PrefillQueue queue = new PrefillQueue();
    private int active;
    private int mirrored;
    private long everBooked;
    private long lastPlacement;
    private double pinnedTokens;

    private int lastSurplus;
    private int foreignRequests;
    private long foreignAtNanos;
    private double unseenTokens;
    private long unseenAtNanos;

    PrefillRateEstimator pace() {
        return pace;
    }

    /**
     * Books a request.
     *
     * @param placement its number among all workers' placements
     * @param byReplica whether another replica placed it
     */
    public synchronized Booking book(double uncachedTokens, long placement, boolean byReplica, long nowNanos) {
        drain(nowNanos);
        active++;
        mirrored += byReplica ? 1 : 0;
        everBooked++;
        lastPlacement = placement;
        return new Booking(queue.add(uncachedTokens), nowNanos, queue.work(), byReplica);
    }

    /**
     * A streamed response produced its first token, which ends its prefill.
     *
     * @param timesWorker false if it may also have waited for KV space, which says nothing about speed
     */
    public synchronized void firstToken(Booking booking, boolean timesWorker, long nowNanos) {
        drain(nowNanos);
        queue.remove(booking.place);
        if (timesWorker && nowNanos - booking.atNanos > 0) {
            pace.observe((nowNanos - booking.atNanos) / 1e9 / booking.workUntilFirstToken, nowNanos);
        }
    }

    /** Whether it prefills clearly faster or slower than its model's other workers. */
    public boolean hasUnusualSpeed(long nowNanos) {
        return pace.standsOut(nowNanos);
    }

    /** Call once per booking. */
    public synchronized void release(Booking booking, long nowNanos) {
        drain(nowNanos);
        queue.remove(booking.place);
        active--;
        mirrored -= booking.mirrored ? 1 : 0;
    }

    /** Returns the pace. */
    private double drain(long nowNanos) {
        double secondsPerToken = pace.secondsPerToken(nowNanos);
        queue.drain(secondsPerToken, nowNanos);
        return secondsPerToken;
    }

    /** The blocks of our open requests' prompts now come to this many tokens. */
    public synchronized void pinned(double tokens) {
        pinnedTokens = tokens;
    }

    /** Requests that this replica placed and that have not ended. */
    public synchronized int ownRequests() {
        return active - mirrored;
    }

    /** The same, for all replicas. */
    public synchronized int activeRequests() {
        return active;
    }

    /** Ours and other senders'. */
    public synchronized int requests(long nowNanos) {
        return active + (nowNanos - foreignAtNanos <= Worker.FRESH_NANOS ? foreignRequests : 0);
    }

    public synchronized Candidate.Load snapshot(long nowNanos) {
        double secondsPerToken = drain(nowNanos);
        int requests = requests(nowNanos);
        double unseen = requests > 0 && nowNanos - unseenAtNanos <= Worker.FRESH_NANOS ? unseenTokens : 0;
        return new Candidate.Load(
                queue.promptTokens(),
                queue.work() * secondsPerToken,
                secondsPerToken,
                requests,
                pinnedTokens + unseen,
                everBooked,
                lastPlacement);
    }

    /** Take this before a scrape, for {@link #scraped}. */
    public synchronized long endedRequests() {
        return everBooked - active;
    }

    /**
     * The engine counted this many running and waiting requests at some moment since {@code endedBefore} was taken. Any
     * of ours that were open in between may be among them. Gauges also lag, so a surplus must show twice to count.
     */
    public synchronized void scraped(int engineRequests, long endedBefore, long nowNanos) {
        int surplus = (int) Math.max(0, engineRequests - (everBooked - endedBefore));
        foreignRequests = Math.min(surplus, lastSurplus);
        foreignAtNanos = nowNanos;
        lastSurplus = surplus;
    }

    /** The engine says that this much is pinned. What our prompts do not explain is output, or other senders'. */
    public synchronized void scrapedPinned(double tokens, long nowNanos) {
        unseenTokens = Math.max(0, tokens - pinnedTokens);
        unseenAtNanos = nowNanos;
    }
}
