package io.warmpath.gateway;

/** How Envoy hands bodies to Warmpath. */
public enum BodyMode {
    /** Envoy keeps the request and sends a copy, so it can carry on without Warmpath. */
    BUFFERED,
    /** Every byte of request and response passes through Warmpath, and Envoy keeps no copy. */
    DUPLEX
}
