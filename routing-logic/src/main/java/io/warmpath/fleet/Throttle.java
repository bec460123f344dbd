package io.warmpath.fleet;

/** Lets something happen at most once in an interval. Thread-safe. */
public final class Throttle {
    private long passes;
    private long lastNanos;

    public synchronized boolean tryPass(long intervalNanos, long nowNanos) {
        if (passes > 0 && nowNanos - lastNanos < intervalNanos) {
            return false;
        }
        passes++;
        lastNanos = nowNanos;
        return true;
    }

    public synchronized long passes() {
        return passes;
    }
}
