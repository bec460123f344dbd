package io.warmpath.server.observe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Prompt and cached tokens in each period of the last quarter of an hour. Thread-safe. */
public final class HitHistory {
    public static final int PERIOD_SECONDS = 5;
    private static final int PERIODS = 180;
    public static final Duration SPAN = Duration.ofSeconds((long) PERIODS * PERIOD_SECONDS);

    /** Tokens, and where it is estimated, the time to compute the uncached ones. */
    public record Hits(double promptTokens, double cachedTokens, double prefillSeconds) {
        Hits plus(Hits more) {
            return new Hits(
                    promptTokens + more.promptTokens,
                    cachedTokens + more.cachedTokens,
                    prefillSeconds + more.prefillSeconds);
        }

        /** NaN if there was no prompt. */
        public double share() {
            return Math.min(1, cachedTokens / promptTokens);
        }
    }

    @GuardedBy("this")
    private final NavigableMap<Long, Hits> byPeriod = new TreeMap<>();

    synchronized void add(Instant time, Hits hits) {
        if (hits.promptTokens() > 0) {
            byPeriod.merge(time.getEpochSecond() / PERIOD_SECONDS, hits, Hits::plus);
        }
        if (byPeriod.size() > PERIODS) {
            byPeriod.pollFirstEntry();
        }
    }

    /** By how many periods ago. Periods without a prompt are missing. */
    public synchronized NavigableMap<Integer, Hits> periods(Instant now) {
        long current = now.getEpochSecond() / PERIOD_SECONDS;
        NavigableMap<Integer, Hits> periods = new TreeMap<>();
        byPeriod.subMap(current - PERIODS, false, current, true)
                .forEach((period, hits) -> periods.put((int) (current - period), hits));
        return periods;
    }

    public Hits total(Instant now) {
        return periods(now).values().stream().reduce(new Hits(0, 0, 0), Hits::plus);
    }
}
