package io.warmpath.selfcheck;

import com.google.errorprone.annotations.concurrent.GuardedBy;

/**
 * Whether one kind of prediction has lately matched what the engine reported. Thread-safe.
 *
 * <p>It breaks at a given count of misses among the last eight comparisons, and holds again at one or none. The gap
 * between the two keeps a worker from flapping between modes.
 */
public final class CheckWindow {
    private static final int WINDOW = 8;
    private static final int MISSES_TO_RECOVER = 1;

    private final int missesToBreak;

    @GuardedBy("this")
    private int recentMisses; // one bit per comparison, newest lowest

    @GuardedBy("this")
    private long agreed;

    @GuardedBy("this")
    private long differed;

    private volatile boolean broken;

    CheckWindow(int missesToBreak) {
        this.missesToBreak = missesToBreak;
    }

    /** Returns whether this comparison broke or restored the check. */
    public synchronized boolean record(boolean agrees) {
        if (agrees) {
            agreed++;
        } else {
            differed++;
        }
        recentMisses = (recentMisses << 1 | (agrees ? 0 : 1)) & ((1 << WINDOW) - 1);
        int misses = Integer.bitCount(recentMisses);
        boolean before = broken;
        broken = before ? misses > MISSES_TO_RECOVER : misses >= missesToBreak;
        return broken != before;
    }

    public boolean isBroken() {
        return broken;
    }

    /** Whether the newest comparison went against the earlier ones, so that more are worth making soon. */
    public synchronized boolean isInDoubt() {
        return ((recentMisses & 1) == 1) != broken;
    }

    public synchronized long agreed() {
        return agreed;
    }

    public synchronized long differed() {
        return differed;
    }

    /** The share of the window that agreed; NaN before any comparison. */
    public synchronized double recentShare() {
        return 1 - Integer.bitCount(recentMisses) / (double) Math.min(WINDOW, agreed + differed);
    }
}
