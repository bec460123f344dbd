package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.policy.PrefillSpeed;
import io.warmpath.policy.WorkerCandidate;

/**
 * The work on one worker. Thread-safe.
 *
 * <p>Our own reservations are the fresh signal; scrapes only add what they cannot show: output, and other senders' work.
 */
public final class WorkerLoad {
    /** One request on the worker. */
    public record Booking(
            PrefillQueue.Entry place,
            long atNanos,
            PrefillWork workUntilFirstToken,
            long expectedNanos,
            boolean byPeer) {}

    private final PrefillSpeedEstimator prefillSpeed = PrefillSpeedEstimator.ofWorker();
    private final WorkingSet workingSet = new WorkingSet();

    @GuardedBy("this")
    private final PrefillQueue queue = new PrefillQueue();

    @GuardedBy("this")
    private int active;

    @GuardedBy("this")
    private int activeByPeers;

    @GuardedBy("this")
    private long everBooked;

    @GuardedBy("this")
    private long lastPlacement;

    @GuardedBy("this")
    private double pinnedTokens;

    @GuardedBy("this")
    private int lastSurplus;

    @GuardedBy("this")
    private int foreignRequests;

    @GuardedBy("this")
    private long foreignAtNanos;

    @GuardedBy("this")
    private double unseenTokens;

    @GuardedBy("this")
    private long unseenAtNanos;

    public WorkingSet workingSet() {
        return workingSet;
    }

    PrefillSpeedEstimator prefillSpeed() {
        return prefillSpeed;
    }

    /**
     * Books a request.
     *
     * @param cachedTokens those before the uncached ones
     * @param placement its number among all workers' placements
     * @param isPeers whether another replica placed it
     */
    public synchronized Booking book(
            double uncachedTokens, double cachedTokens, long placement, boolean isPeers, long nowNanos) {
        PrefillSpeed speed = drain(nowNanos);
        active++;
        activeByPeers += isPeers ? 1 : 0;
        everBooked++;
        lastPlacement = placement;
        PrefillQueue.Entry place = queue.add(PrefillWork.ofRequest(uncachedTokens, cachedTokens));
        return new Booking(place, nowNanos, queue.work(), (long) (queue.work().seconds(speed) * 1e9), isPeers);
    }

    /**
     * A streamed response produced its first token, which ends its prefill.
     *
     * @param timesWorker false if it may also have waited for KV space, which says nothing about speed
     */
    public void firstToken(Booking booking, boolean timesWorker, long nowNanos) {
        answered(booking, 1, timesWorker, nowNanos);
    }

    /** As {@link #firstToken}, for a response that came whole, with this many tokens. */
    public synchronized void answered(Booking booking, int outputTokens, boolean timesWorker, long nowNanos) {
        drain(nowNanos);
        queue.remove(booking.place);
        if (timesWorker && nowNanos - booking.atNanos > 0) {
            prefillSpeed.observe(
                    booking.workUntilFirstToken,
                    Math.max(0, outputTokens - 1),
                    (nowNanos - booking.atNanos) / 1e9,
                    nowNanos);
        }
    }

    /** How long it should take to prefill {@code newTokens} after a cached prefix, with the step that this waits for but no queue. */
    public double prefillSeconds(double newTokens, double cachedTokens, long nowNanos) {
        return PrefillWork.ofRequest(newTokens, cachedTokens).seconds(prefillSpeed.speed(nowNanos));
    }

    /** False while its speed is only assumed. */
    public boolean hasMeasuredSpeed() {
        return prefillSpeed.isMeasured();
    }

    /** Whether it prefills clearly faster or slower than its model's other workers. */
    public boolean hasUnusualSpeed(long nowNanos) {
        return prefillSpeed.standsOut(nowNanos);
    }

    /** Call once per booking. */
    public synchronized void release(Booking booking, long nowNanos) {
        drain(nowNanos);
        queue.remove(booking.place);
        active--;
        activeByPeers -= booking.byPeer ? 1 : 0;
    }

    @GuardedBy("this")
    private PrefillSpeed drain(long nowNanos) {
        PrefillSpeed speed = prefillSpeed.speed(nowNanos);
        queue.drain(speed, nowNanos);
        return speed;
    }

    /** The blocks of our open requests' prompts now come to this many tokens. */
    public synchronized void pinned(double tokens) {
        pinnedTokens = tokens;
    }

    /** Requests that this replica placed and that have not ended. */
    public synchronized int ownRequests() {
        return active - activeByPeers;
    }

    /** The same, for all replicas. */
    public synchronized int activeRequests() {
        return active;
    }

    /** Ours and other senders'. */
    public synchronized int requests(long nowNanos) {
        return active + (nowNanos - foreignAtNanos <= Worker.FRESH_NANOS ? foreignRequests : 0);
    }

    public synchronized WorkerCandidate.Load snapshot(long nowNanos) {
        PrefillSpeed speed = drain(nowNanos);
        int requests = requests(nowNanos);

        return new WorkerCandidate.Load(
                queue.promptTokens(),
                queue.work().seconds(speed),
                speed,
                requests,
                pinnedTokens + unseenTokens(nowNanos),
                everBooked,
                lastPlacement);
    }

    /** The KV space that is pinned beyond our requests' prompts: their output, and other senders' work. */
    public synchronized double unseenTokens(long nowNanos) {
        return requests(nowNanos) > 0 && nowNanos - unseenAtNanos <= Worker.FRESH_NANOS ? unseenTokens : 0;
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
