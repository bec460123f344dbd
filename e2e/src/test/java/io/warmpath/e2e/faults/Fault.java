package io.warmpath.e2e.faults;

/** What can be wrong with a worker. */
enum Fault {
    NONE,
    CRASH,
    /** Answers nothing, not even polls. */
    FREEZE,
    /** Takes longer than clients wait, with a good health check. */
    SLOW,
    /** Answers a share of requests with 500. */
    SERVER_ERRORS,
    /** Fails a share of its streams after the 200, by an event or by hanging up. */
    ERRORS_IN_STREAM,
    SLEEP,
    /** Down for two seconds. */
    RESTART,
    SLOW_HEALTH,
    /** Fails its health check, and serves well. */
    LYING_HEALTH
}
