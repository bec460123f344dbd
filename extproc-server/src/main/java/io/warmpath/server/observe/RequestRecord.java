package io.warmpath.server.observe;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What is kept of one request for people to look at: its decision, and later its end. Thread-safe. */
public final class RequestRecord {
    private final long number;
    private final DecisionRecord decision;
    private volatile @Nullable Ending ending;
    private volatile boolean brokenOff;
    private volatile Instant lastNews;

    RequestRecord(long number, DecisionRecord decision) {
        this.number = number;
        this.decision = decision;
        this.lastNews = decision.time();
    }

    /** Counts from 1 since the server's start, so that a request without an id can be found too. */
    public long number() {
        return number;
    }

    public DecisionRecord decision() {
        return decision;
    }

    /** Null while it runs. */
    public @Nullable Ending ending() {
        return ending;
    }

    /** Whether the gateway has reported that the worker broke the response off. */
    public boolean wasBrokenOff() {
        return brokenOff;
    }

    /** When it ended, or else when it was decided. */
    public Instant lastNews() {
        return lastNews;
    }

    void end(Ending how) {
        lastNews = Instant.now();
        ending = how;
    }

    void breakOff() {
        brokenOff = true;
    }
}
