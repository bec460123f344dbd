package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * Ejects a worker after consecutive server errors, since one that fails quickly would look idle and attract
 * everything. When the time is up, one more error ejects it again, for twice as long. Thread-safe.
 */
public final class OutlierDetector {
    private static final int ERRORS_TO_EJECT = 3;
    private static final long FIRST_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long LONGEST_NANOS = Duration.ofSeconds(80).toNanos();

    @GuardedBy("this")
    private int errors;

    @GuardedBy("this")
    private long ejectionNanos;

    @GuardedBy("this")
    private long ejectedAtNanos;

    public synchronized void succeeded() {
        errors = 0;
        ejectionNanos = 0;
    }

    /** Returns whether this error ejected the worker. */
    public synchronized boolean failed(long nowNanos) {
        if (isEjected(nowNanos) || ++errors < ERRORS_TO_EJECT) {
            return false;
        }
        ejectionNanos = ejectionNanos == 0 ? FIRST_NANOS : Math.min(LONGEST_NANOS, 2 * ejectionNanos);
        ejectedAtNanos = nowNanos;
        return true;
    }

    public synchronized boolean isEjected(long nowNanos) {
        return ejectionNanos > 0 && nowNanos - ejectedAtNanos < ejectionNanos;
    }
}
