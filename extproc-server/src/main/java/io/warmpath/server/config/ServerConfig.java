package io.warmpath.server.config;

import io.warmpath.settings.RoutingSettings;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a run is told.
 *
 * @param forEveryModel what the command line says about all models, which wins over the file
 * @param rejectStatus the HTTP status of a request that its policy class turns away
 * @param workerTls null if workers speak plain HTTP
 * @param files those that it was read from
 * @param warnings what is allowed but probably not meant
 */
public record ServerConfig(
        List<PoolConfig> pools,
        EventPorts eventPorts,
        Map<String, ModelConfig> models,
        ModelConfig forEveryModel,
        RoutingSettings routing,
        boolean decisionHeaders,
        int rejectStatus,
        TenantConfig tenants,
        Listeners server,
        Limits limits,
        @Nullable TlsFiles workerTls,
        @Nullable ReplicaConfig replicas,
        ObserveConfig observe,
        List<Path> files,
        List<String> warnings) {
    /** Where we listen. A port of 0 means any free one. Only the ext_proc port has TLS. */
    public record Listeners(
            InetAddress bind,
            int port,
            int healthPort,
            int metricsPort,
            Duration drain,
            @Nullable TlsFiles tls) {}

    /** Sizes, in bytes. */
    public record Limits(int maxBodyBytes, long heldBytes, long segmentCacheBytes) {}

    /** Those that are listed, in all pools. */
    public List<WorkerConfig> workers() {
        return pools.stream().flatMap(pool -> pool.listedWorkers().stream()).toList();
    }

    /** How to tokenize for a worker that has settings of its own and serves its model under these names. */
    public ModelConfig modelOf(ModelConfig own, List<String> names) {
        ModelConfig named = names.stream()
                .map(models::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(ModelConfig.UNSET);
        return forEveryModel.over(own).over(named);
    }

    /** The settings that differ from those that a server started with, and that it cannot change while it runs. */
    public List<String> needingRestart(ServerConfig started) {
        Map<String, Function<ServerConfig, Optional<?>>> fixed = new TreeMap<>(Map.of(
                "server", config -> Optional.of(config.server()),
                "limits", config -> Optional.of(config.limits()),
                "worker_tls", config -> Optional.ofNullable(config.workerTls()),
                "replicas", config -> Optional.ofNullable(config.replicas()),
                "observe.otlp_endpoint",
                        config -> Optional.ofNullable(config.observe().otlpEndpoint())));
        fixed.values().removeIf(part -> part.apply(this).equals(part.apply(started)));
        return List.copyOf(fixed.keySet());
    }
}
