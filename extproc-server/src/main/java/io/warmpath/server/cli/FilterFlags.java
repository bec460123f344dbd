package io.warmpath.server.cli;

import io.warmpath.gateway.BodyMode;
import io.warmpath.gateway.EnvoyVersion;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.GatewayWarnings;
import io.warmpath.gateway.SteeringMethod;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags, common to {@code attach} and {@code envoy-config}, that say how a gateway calls Warmpath. */
final class FilterFlags {
    @Option(
            names = "--envoy-version",
            paramLabel = "VERSION",
            description =
                    "The oldest Envoy that must run it. From 1.37 it gets stats. Default: what attach finds, or else 1.36.")
    private @Nullable String envoyVersion;

    @Option(
            names = "--body-mode",
            paramLabel = "buffered|duplex",
            description = "How Envoy hands over bodies. Default: buffered, which fails open.")
    private BodyMode bodyMode = BodyMode.BUFFERED;

    @Option(
            names = "--fail-closed",
            description = "Fail requests while Warmpath is down. tenants.salt: required implies it.")
    private boolean failClosed;

    @Option(
            names = "--close-unguarded-paths",
            description = "Refuse /invocations, /tokenize and the other paths that vLLM's API key does not guard.")
    private boolean closeUnguardedPaths;

    FilterOptions options(
            ServerConfig config,
            Supplier<Optional<EnvoyVersion>> found,
            SteeringMethod steering,
            @Nullable Path accessLog) {
        return new FilterOptions(
                bodyMode,
                steering,
                envoyVersion == null
                        ? found.get().orElse(EnvoyVersion.OLDEST)
                        : Flags.parsed("--envoy-version", envoyVersion, EnvoyVersion::parse),
                config.limits().maxBodyBytes(),
                config.routing().deadline(),
                config.longestWait(),
                config.tenants().metadata().stream().map(place -> place.get(0)).toList(),
                accessLog,
                failClosed
                        || (config.tenants().saltRequired()
                                && !config.routing().steering().shadow()),
                closeUnguardedPaths,
                false);
    }

    /** What will go wrong while Warmpath is down. */
    static Set<String> outageWarnings(
            ServerConfig config,
            List<PoolConfig> pools,
            FilterOptions options,
            boolean alwaysStreams,
            boolean routesByModel) {
        Set<String> warnings = new LinkedHashSet<>();
        if (options.failsClosed()) {
            return warnings;
        }
        for (PoolConfig pool : pools) {
            Map<String, Set<String>> modelsByWorker = new LinkedHashMap<>();
            pool.listedWorkers()
                    .forEach(worker ->
                            modelsByWorker.put(Addresses.text(worker.address()), Set.copyOf(worker.models())));
            if (modelsByWorker.isEmpty()) {
                modelsByWorker.put("any discovered worker", Set.of());
            }
            // With several pools, each model may have a pool of its own, so several models prove nothing.
            warnings.addAll(GatewayWarnings.of(
                    alwaysStreams ? BodyMode.DUPLEX : options.bodyMode(),
                    modelsByWorker,
                    config.pools().size() == 1 ? config.models().keySet() : Set.of(),
                    routesByModel));
        }
        if (config.tenants().salted()) {
            warnings.add(
                    "While Warmpath is down, requests go on without their tenants' salts. 'salt: required' fails them instead.");
        }
        return warnings;
    }
}
