package io.warmpath.server.config;

import io.warmpath.settings.RoutingSettings;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All settings of a run, from the file and the flags.
 *
 * @param forEveryModel what the command line says about all models, which wins over the file
 * @param rejectStatus the HTTP status of a request that its policy class rejects
 * @param workerTls null if workers speak plain HTTP
 * @param files the files that the settings were read from
 * @param warnings what is allowed but probably not meant
 */
public record ServerConfig(
        List<PoolConfig> pools,
        EventPorts eventPorts,
        Map<String, ModelConfig> models,
        ModelAliases aliases,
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
    public record Limits(int maxBodyBytes, long heldBytes, long segmentCacheBytes, long indexBytes) {}

    /** The workers that the configuration lists, in all pools. Discovered workers are not included. */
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
        Map<String, Function<ServerConfig, @Nullable Object>> fixed = new TreeMap<>(Map.of(
                "server",
                ServerConfig::server,
                "limits",
                ServerConfig::limits,
                "worker_tls",
                ServerConfig::workerTls,
                "replicas",
                ServerConfig::replicas,
                "observe.record",
                config -> config.observe().recording(),
                "observe.otlp_endpoint",
                config -> config.observe().otlpEndpoint()));
        fixed.values().removeIf(part -> Objects.equals(part.apply(this), part.apply(started)));
        return List.copyOf(fixed.keySet());
    }

    /** The longest that a request can wait for a first worker, then for room, in its class, and for its prefill. */
    public Duration longestWait() {
        Duration forWorker = routing.steering().waitByModel().values().stream()
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
        return forWorker
                .plus(routing.admission().longestWaitInAll())
                .plus(routing.steering().prefill().longestExchange());
    }
}
