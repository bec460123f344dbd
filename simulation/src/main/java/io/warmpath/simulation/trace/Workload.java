package io.warmpath.simulation.trace;

/** Traffic that can be replayed any number of times, from any thread, at any rate. */
public interface Workload {
    String name();

    /** How many requests a replay sends. Its trace may offer more. */
    long requests();

    /** Requests a second when no rate is asked for. */
    double naturalRate();

    Trace open(double requestsPerSecond);
}
