package io.warmpath.gateway;

import org.jspecify.annotations.Nullable;

/**
 * One pool, as a cluster.
 *
 * @param weight its share of the requests whose host name belongs to no single pool
 * @param host the host name that leads to this pool only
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
