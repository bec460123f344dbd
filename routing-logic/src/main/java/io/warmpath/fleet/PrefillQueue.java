package io.warmpath.fleet;

import io.warmpath.policy.PrefillSpeed;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The prefill that one worker has yet to do, by our estimate. Most responses are not watched, so it drains first come
 * first served at the learned speed. Not thread-safe.
 */
public final class PrefillQueue {
    /** Even a cached prompt waits for a step of the engine, which takes about as long as prefilling this many tokens. */
    public static final double STEP_TOKENS = 300;

    /** One request's place. */
    static final class Entry {
        private PrefillWork remaining;

        private Entry(PrefillWork work) {
            remaining = work;
        }
    }

    private final Set<Entry> entries = new LinkedHashSet<>();
    private PrefillWork work = PrefillWork.NONE;
    private long drainedAtNanos;

    /** Call before any other method. */
    void drain(PrefillSpeed speed, long nowNanos) {
        if (!entries.isEmpty() && nowNanos - drainedAtNanos <= 0) {
            return;
        }
        double seconds = (nowNanos - drainedAtNanos) / 1e9;
        drainedAtNanos = nowNanos;
        for (Iterator<Entry> oldest = entries.iterator(); oldest.hasNext(); oldest.remove()) {
            Entry entry = oldest.next();
            double needed = entry.remaining.seconds(speed);
            work = work.plus(-Math.min(1, seconds / needed), entry.remaining);
            if (seconds < needed) {
                entry.remaining = PrefillWork.NONE.plus(1 - seconds / needed, entry.remaining);
                return;
            }
            seconds -= needed;
        }
        work = PrefillWork.NONE;
    }

    Entry add(PrefillWork request) {
        Entry entry = new Entry(request);
        entries.add(entry);
        work = work.plus(1, request);
        return entry;
    }

    void remove(Entry entry) {
        if (entries.remove(entry)) {
            work = entries.isEmpty() ? PrefillWork.NONE : work.plus(-1, entry.remaining);
        }
    }

    /** Prompts and their steps. */
    PrefillWork work() {
        return work;
    }

    double promptTokens() {
        return Math.max(0, work.tokens() - STEP_TOKENS * entries.size());
    }
}
