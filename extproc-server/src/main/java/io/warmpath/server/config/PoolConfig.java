package io.warmpath.server.config;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Workers that share requests with no others.
 *
 * @param name {@link #DEFAULT} for the pool of routes that name none
 * @param edsFile where we keep the members for Envoy to read
 * @param weight its percentage of the generated gateway's requests, or 0
 * @param host the name under which that gateway serves it alone
 */
public record PoolConfig(
        String name,
        Members members,
        @Nullable Path edsFile,
        int weight,
        @Nullable String host) {
    public static final String DEFAULT = "default";

    public List<WorkerConfig> listedWorkers() {
        return members instanceof Members.Listed listed ? listed.workers() : List.of();
    }
}
