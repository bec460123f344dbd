package io.warmpath.fleet;

/** A worker's part in a fleet that may run prefill and decode apart. */
public enum Role {
    /** Takes requests from the gateway, and prefills those that no other worker has. */
    DECODE,
    /** Gets requests only from us, or from a decode worker's sidecar. */
    PREFILL
}
