package io.warmpath.gateway;

import org.jspecify.annotations.Nullable;

/**
 * One pool, as a cluster.
 *
 * @param weight its share of the requests for hosts that no pool has to itself
 * @param host the name under which it alone is served
 */
public record Backend(
        String pool,
        Endpoints endpoints,
        int weight,
        @Nullable String host) {
    static final String DEFAULT_POOL = "default";

    String cluster() {
        return pool.equals(DEFAULT_POOL) ? "workers" : "workers-" + pool;
    }
}
