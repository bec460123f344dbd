package io.warmpath.fleet;

/** What polling says about a worker, best first. Silence is not failure: the fault may be ours, or our network's. */
public enum Health {
    HEALTHY,
    /** Nothing recent. */
    UNKNOWN,
    /** Its health check fails. That check can be wrong, so the worker is still tried when no other is left. */
    UNWELL,
    /** It can serve nothing: it refuses connections, is asleep or is draining. */
    FAILING;

    public boolean isDown() {
        return this == UNWELL || this == FAILING;
    }
}
