package io.warmpath.fleet;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The prefill that one worker has yet to do, by our estimate. Most responses are not watched, so it drains first come
 * first served at the learned prefill rate. Not thread-safe.
 */
public final class PrefillQueue {
    /** Even a cached prompt waits for a step of the engine, which takes about as long as prefilling this many tokens. */
    public static final double STEP_TOKENS = 300;

    /** One request's place. */
    static final class Entry {
        private double remainingTokens;
    }

    private final Set<Entry> entries = new LinkedHashSet<>();
    private double tokens;
    private long drainedAtNanos;

    /** Call before any other method. */
    void drain(double secondsPerToken, long nowNanos) {
        if (!entries.isEmpty() && nowNanos - drainedAtNanos <= 0) {
            return;
        }
        double computed = (nowNanos - drainedAtNanos) / 1e9 / secondsPerToken;
        drainedAtNanos = nowNanos;
        for (Iterator<Entry> oldest = entries.iterator(); oldest.hasNext(); oldest.remove()) {
            Entry entry = oldest.next();
            double done = Math.min(entry.remainingTokens, computed);
            entry.remainingTokens -= done;
            tokens -= done;
            computed -= done;
            if (entry.remainingTokens > 0) {
                return;
            }
        }
        tokens = 0;
    }

    Entry add(double uncachedTokens) {
        Entry entry = new Entry();
        entry.remainingTokens = uncachedTokens + STEP_TOKENS;
        entries.add(entry);
        tokens += entry.remainingTokens;
        return entry;
    }

    void remove(Entry entry) {
        if (entries.remove(entry)) {
            tokens = entries.isEmpty() ? 0 : tokens - entry.remainingTokens;
        }
    }

    /** Prompts and their steps. */
    double work() {
        return tokens;
    }

    double promptTokens() {
        return Math.max(0, tokens - STEP_TOKENS * entries.size());
    }
}
