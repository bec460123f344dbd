package io.warmpath.gateway;

/** How Envoy is made to reach the worker that Warmpath names. */
public enum SteeringMethod {
    /** Within the workers' own cluster, with fallbacks. */
    OVERRIDE_HOST,
    /** Through a cluster that connects to the address in the metadata. */
    ORIGINAL_DST,
    /** Through a cluster that connects to the address in the {@code host} header, which Warmpath rewrites. */
    HOST_HEADER
}
