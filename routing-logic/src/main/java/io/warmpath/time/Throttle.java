package io.warmpath.time;

import com.google.errorprone.annotations.concurrent.GuardedBy;

/** Lets something happen at most once in an interval. Thread-safe. */
public final class Throttle {

    @GuardedBy("this")
    private long passes;

    @GuardedBy("this")
    private long lastNanos;

    @GuardedBy("this")
    private long triesSincePass;

    public synchronized boolean tryPass(long intervalNanos, long nowNanos) {
        return tryPass(intervalNanos, 1, intervalNanos, nowNanos);
    }

    /** Also lets at most one try in {@code tries} pass, unless none has for {@code longestNanos}. */
    public synchronized boolean tryPass(long intervalNanos, int tries, long longestNanos, long nowNanos) {
        if (passes > 0 && nowNanos - lastNanos < (++triesSincePass < tries ? longestNanos : intervalNanos)) {
            return false;
        }
        passes++;
        lastNanos = nowNanos;
        triesSincePass = 0;
        return true;
    }

    public synchronized long passes() {
        return passes;
    }
}
