package io.warmpath.server.config;

import io.warmpath.settings.RoutingSettings;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Everything that a run is told.
 *
 * @param forEveryModel what the command line says about all models, which wins over the file
 * @param rejectStatus the HTTP status of a request that its policy class turns away
 * @param warnings what is allowed but probably not meant
 */
public record ServerConfig(
        List<WorkerConfig> workers,
        Map<String, ModelConfig> models,
        ModelConfig forEveryModel,
        RoutingSettings routing,
        boolean decisionHeaders,
        int rejectStatus,
        Listeners server,
        Limits limits,
        List<String> warnings) {

    /** Where we listen. A port of 0 means any free one. */
    public record Listeners(InetAddress bind, int port, int healthPort, int metricsPort, Duration drain) {}

    /** Sizes, in bytes. */
    public record Limits(int maxBodyBytes, long heldBytes, long segmentCacheBytes) {}

    /** How to tokenize for a worker that serves its model under these names. */
    public ModelConfig modelOf(WorkerConfig worker, List<String> names) {
        ModelConfig named = names.stream()
                .map(models::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(ModelConfig.UNSET);
        return forEveryModel.over(worker.model()).over(named);
    }
}
