package io.warmpath.server.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A group of workers. Each request is routed within one pool.
 *
 * @param name {@link #DEFAULT} for the pool of routes that name none
 * @param edsFile where we keep the members for Envoy to read
 * @param weight its percentage of the generated gateway's requests, or 0
 * @param host the host name that the generated gateway leads to this pool only
 * @param models those whose requests come here, each with a weight against the other pools that name it
 */
public record PoolConfig(
        String name,
        Members members,
        @Nullable Path edsFile,
        int weight,
        @Nullable String host,
        Map<String, Integer> models) {
    public static final String DEFAULT = "default";

    public List<WorkerConfig> listedWorkers() {
        return members instanceof Members.Listed listed ? listed.workers() : List.of();
    }
}
