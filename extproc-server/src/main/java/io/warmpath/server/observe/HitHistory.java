package io.warmpath.server.observe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Prompt and cached tokens in each period of the last quarter of an hour. Thread-safe. */
final class HitHistory {
    static final int PERIOD_SECONDS = 5;
    static final int PERIODS = 180;

    private record Tokens(long prompt, long cached) {}

    @GuardedBy("this")
    private final NavigableMap<Long, Tokens> byPeriod = new TreeMap<>();

    synchronized void add(Instant time, int promptTokens, int cachedTokens) {
        long period = time.getEpochSecond() / PERIOD_SECONDS;
        if (promptTokens > 0) {
            byPeriod.merge(
                    period,
                    new Tokens(promptTokens, cachedTokens),
                    (sum, more) -> new Tokens(sum.prompt() + more.prompt(), sum.cached() + more.cached()));
        }
        if (byPeriod.size() > PERIODS) {
            byPeriod.pollFirstEntry();
        }
    }

    /** The share that was cached, by how many periods ago. Periods without a prompt are missing. */
    synchronized NavigableMap<Integer, Double> shares(Instant now) {
        long current = now.getEpochSecond() / PERIOD_SECONDS;
        NavigableMap<Integer, Double> shares = new TreeMap<>();
        byPeriod.subMap(current - PERIODS, false, current, true)
                .forEach((period, tokens) ->
                        shares.put((int) (current - period), (double) tokens.cached() / (double) tokens.prompt()));
        return shares;
    }
}
