package io.warmpath.fleet;

import java.time.Duration;

/**
 * Sets a worker aside after consecutive server errors, since one that fails quickly would look idle and attract
 * everything. When the time is up, one more error sets it aside again, for twice as long. Thread-safe.
 */
public final class OutlierDetector {
    private static final int ERRORS_TO_SET_ASIDE = 3;
    private static final long FIRST_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long LONGEST_NANOS = Duration.ofSeconds(80).toNanos();

    private int errors;
    private long asideNanos;
    private long asideSinceNanos;

    public synchronized void succeeded() {
        errors = 0;
        asideNanos = 0;
    }

    /** Returns whether this error set the worker aside. */
    public synchronized boolean failed(long nowNanos) {
        if (isSetAside(nowNanos) || ++errors < ERRORS_TO_SET_ASIDE) {
            return false;
        }
        asideNanos = asideNanos == 0 ? FIRST_NANOS : Math.min(LONGEST_NANOS, 2 * asideNanos);
        asideSinceNanos = nowNanos;
        return true;
    }

    public synchronized boolean isSetAside(long nowNanos) {
        return asideNanos > 0 && nowNanos - asideSinceNanos < asideNanos;
    }
}
