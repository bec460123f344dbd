package io.warmpath.time;

import java.time.ZonedDateTime;

/** The router's clock and timer, so that the same code runs in real and in virtual time. */
public interface TimeSource {
    long nanoTime();

    /** The date and time as the engines see them, for templates that print them. */
    ZonedDateTime now();

    /** Runs a short task after a delay. Running the result cancels it. */
    Runnable schedule(long delayNanos, Runnable task);
}
