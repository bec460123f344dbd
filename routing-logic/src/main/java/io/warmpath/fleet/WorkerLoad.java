package io.warmpath.fleet;

import io.warmpath.policy.Candidate;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The work on one worker. Thread-safe.
 *
 * <p>Our own bookings are the fresh signal; scrapes only add what other senders contributed. Most responses are not
 * watched, so booked prefill drains first come first served at the speed learned from those that are.
 */
public final class WorkerLoad {
    private static final double INITIAL_TOKENS_PER_SECOND = 10_000;
    /** Shorter prefills mostly measure the network and the engine's step. */
    private static final double MIN_TIMED_TOKENS = 256;

    private static final double SPEED_SMOOTHING = 0.2;

    /** One request on the worker. */
    public static final class Booking {
        private final long atNanos;
        private final double tokensUntilFirstOutput;
        private double remainingTokens;

        private Booking(long atNanos, double queuedTokens, double ownTokens) {
            this.atNanos = atNanos;
            this.tokensUntilFirstOutput = queuedTokens + ownTokens;
            this.remainingTokens = ownTokens;
        }
    }

    private final Set<Booking> prefilling = new LinkedHashSet<>();
    private double queuedTokens;
    private long drainedAtNanos;
    private int active;
    private long everBooked;
    private long lastPlacement;
    private double pinnedTokens;
    private double unseenTokens;
    private long unseenAtNanos;

    // The speed is a ratio of two averages, so that long prefills weigh more than short ones.
    private double timedTokens = MIN_TIMED_TOKENS;
    private double timedSeconds = MIN_TIMED_TOKENS / INITIAL_TOKENS_PER_SECOND;

    private int lastSurplus;
    private int foreignRequests;
    private long foreignAtNanos;

    public synchronized Booking book(double uncachedTokens, long placement, long nowNanos) {
        lastPlacement = placement;
        Booking booking = new Booking(nowNanos, queuedTokens(nowNanos), uncachedTokens);
        prefilling.add(booking);
        queuedTokens += uncachedTokens;
        active++;
        everBooked++;
        return booking;
    }

    /** A streamed response produced its first token, which ends its prefill and times the worker. */
    public synchronized void firstToken(Booking booking, long nowNanos) {
        endPrefill(booking, nowNanos);
        if (booking.tokensUntilFirstOutput >= MIN_TIMED_TOKENS && nowNanos > booking.atNanos) {
            timedTokens += SPEED_SMOOTHING * (booking.tokensUntilFirstOutput - timedTokens);
            timedSeconds += SPEED_SMOOTHING * ((nowNanos - booking.atNanos) / 1e9 - timedSeconds);
        }
    }

    /** Call once per booking. */
    public synchronized void release(Booking booking, long nowNanos) {
        endPrefill(booking, nowNanos);
        active--;
    }

    private void endPrefill(Booking booking, long nowNanos) {
        drain(nowNanos);
        if (prefilling.remove(booking)) {
            queuedTokens -= booking.remainingTokens;
        }
    }

    public synchronized double queuedTokens(long nowNanos) {
        drain(nowNanos);
        return queuedTokens;
    }

    private void drain(long nowNanos) {
        if (!prefilling.isEmpty() && nowNanos - drainedAtNanos <= 0) {
            return;
        }
        double computed = (nowNanos - drainedAtNanos) / 1e9 * prefillTokensPerSecond();
        drainedAtNanos = nowNanos;
        for (Iterator<Booking> oldest = prefilling.iterator(); oldest.hasNext(); ) {
            Booking booking = oldest.next();
            if (booking.remainingTokens > computed) {
                booking.remainingTokens -= computed;
                queuedTokens -= computed;
                return;
            }
            computed -= booking.remainingTokens;
            queuedTokens -= booking.remainingTokens;
            oldest.remove();
        }
        queuedTokens = 0;
    }

    public synchronized double prefillTokensPerSecond() {
        return timedTokens / timedSeconds;
    }

    /** Requests that we placed and that have not ended. */
    public synchronized int activeRequests() {
        return active;
    }

    /** Ours and other senders'. */
    public synchronized int requests(long nowNanos) {
        return active + (nowNanos - foreignAtNanos <= Worker.FRESH_NANOS ? foreignRequests : 0);
    }

    /** The blocks of our open requests' prompts now come to this many tokens. */
    public synchronized void pinned(double tokens) {
        pinnedTokens = tokens;
    }

    /** The engine says that this much is pinned. What our prompts do not explain is output, or other senders'. */
    public synchronized void scrapedPinned(double tokens, long nowNanos) {
        unseenTokens = Math.max(0, tokens - pinnedTokens);
        unseenAtNanos = nowNanos;
    }

    public synchronized Candidate.Load snapshot(long nowNanos) {
        double unseen = requests(nowNanos) > 0 && nowNanos - unseenAtNanos <= Worker.FRESH_NANOS ? unseenTokens : 0;
        return new Candidate.Load(
                queuedTokens(nowNanos), requests(nowNanos), pinnedTokens + unseen, prefillTokensPerSecond(), everBooked, lastPlacement);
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
}
