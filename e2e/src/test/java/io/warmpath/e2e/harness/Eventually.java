package io.warmpath.e2e.harness;

import java.io.IOException;
import java.time.Duration;

/** Waits on conditions rather than on the clock, so that a busy machine makes a test slower and not wrong. */
public final class Eventually {
    /** Only a failing test waits this long. */
    public static final Duration PATIENCE = Duration.ofSeconds(45);

    private static final int POLL_MILLIS = 50;

    public interface Check {
        void run() throws Exception;
    }

    private Eventually() {}

    /** Repeats the check until it passes. */
    public static void eventually(Check check) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            try {
                check.run();
                return;
            } catch (AssertionError | IOException notYet) {
                if (System.nanoTime() - deadline > 0) {
                    throw notYet;
                }
                Thread.sleep(POLL_MILLIS);
            }
        }
    }
}
