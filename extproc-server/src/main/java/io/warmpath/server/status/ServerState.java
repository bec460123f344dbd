package io.warmpath.server.status;

import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.recording.Recorder;
import io.warmpath.server.replicas.ReplicaLink;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where the status page and explanations read the running server.
 *
 * @param refusedConfig why the files on disk are not in force, if they are not
 */
public record ServerState(
        Supplier<ServerConfig> config,
        Pools pools,
        Observer observer,
        Supplier<Phase> phase,
        Supplier<@Nullable String> refusedConfig,
        @Nullable ReplicaLink replicas,
        @Nullable Recorder recorder) {
    /** Where the server is in its life. */
    public enum Phase {
        STARTING,
        SERVING,
        DRAINING
    }

    boolean isShadow() {
        return config.get().routing().steering().shadow();
    }
}
