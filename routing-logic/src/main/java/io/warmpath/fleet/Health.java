package io.warmpath.fleet;

/** What polling says about a worker. Silence is not failure: the fault may be ours, or our network's. */
public enum Health {
    HEALTHY,
    /** It refused the connection, or answered that it is unwell. */
    FAILING,
    /** Nothing recent. */
    UNKNOWN
}
