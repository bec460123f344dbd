package io.warmpath.server.cli;

import io.warmpath.gateway.BodyMode;
import io.warmpath.gateway.EnvoyBootstrap;
import io.warmpath.gateway.EnvoyParts;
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
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Prints the configuration of the gateway in front of a {@code serve} with the same settings. It contacts nothing. */
@Command(
        name = "envoy-config",
        description = "Prints a gateway configuration that routes through Warmpath.",
        sortOptions = false)
final class EnvoyConfigCommand extends Subcommand {
    private enum Target {
        BOOTSTRAP,
        FILTER,
        ISTIO,
        INFERENCE_POOL,
        ENVOY_GATEWAY
    }

    @Mixin
    private WorkerSource source = new WorkerSource();

    @Option(
            names = "--target",
            paramLabel = "NAME",
            description =
                    "bootstrap (the default), filter (parts to paste), istio, inference-pool (for Istio) or envoy-gateway.")
    private String target = "bootstrap";

    @Option(
            names = "--envoy-version",
            paramLabel = "VERSION",
            description = "The oldest Envoy that must run it. From 1.37 it gets stats. Default: ${DEFAULT-VALUE}.")
    private String envoyVersion = EnvoyVersion.OLDEST.toString();

    @Option(
            names = "--body-mode",
            paramLabel = "buffered|duplex",
            description = "How Envoy hands over bodies. Default: buffered, which fails open.")
    private BodyMode bodyMode = BodyMode.BUFFERED;

    @Option(
            names = "--steering",
            paramLabel = "METHOD",
            description = "override-host (the default), original-dst or host-header.")
    private String steering = "override-host";

    @Option(
            names = "--access-log",
            paramLabel = "FILE",
            description = "Log each request with its decision, as JSON. Try /dev/stdout.")
    private @Nullable Path accessLog;

    @Option(
            names = "--fail-closed",
            description = "Fail requests while Warmpath is down. tenants.salt: required implies it.")
    private boolean failClosed;

    @Mixin
    private PlainGatewayOptions plain = new PlainGatewayOptions();

    @Mixin
    private KubernetesGatewayOptions kubernetes = new KubernetesGatewayOptions();

    @Override
    public Integer call() {
        Target chosen = Flags.choice("--target", target, Target.class);
        ServerConfig config = source.read();
        FilterOptions options = options(config);
        Set<String> warnings = new LinkedHashSet<>();
        config.workers().stream()
                .filter(worker -> worker.address().isUnresolved())
                .forEach(worker -> warnings.add(
                        Addresses.text(worker.address()) + " has no address now. Envoy will keep looking it up."));
        if (!options.failsClosed()) {
            config.pools().forEach(pool -> warnings.addAll(warnings(pool, config, chosen)));
            if (config.tenants().salted()) {
                warnings.add(
                        "While Warmpath is down, requests go on without their tenants' salts. 'salt: required' fails them instead.");
            }
        }
        String yaml = switch (chosen) {
            case BOOTSTRAP ->
                EnvoyBootstrap.yaml(plain.describe(config, options, warnings::add), plain.memoryMib(options));
            case FILTER -> EnvoyParts.yaml(plain.describe(config, options, warnings::add));
            case ISTIO -> kubernetes.istio(config, options);
            case INFERENCE_POOL -> kubernetes.inferencePool(config, options);
            case ENVOY_GATEWAY -> kubernetes.envoyGateway(config, options);
        };
        warnings.forEach(warning -> err().println("warning: " + warning));
        out().append(yaml).flush();
        return 0;
    }

    private FilterOptions options(ServerConfig config) {
        return new FilterOptions(
                bodyMode,
                Flags.choice("--steering", steering, SteeringMethod.class),
                Flags.parsed("--envoy-version", envoyVersion, EnvoyVersion::parse),
                config.limits().maxBodyBytes(),
                config.routing().deadline(),
                config.longestWait(),
                config.tenants().metadata().stream().map(place -> place.get(0)).toList(),
                accessLog,
                failClosed
                        || (config.tenants().saltRequired()
                                && !config.routing().steering().shadow()));
    }

    private List<String> warnings(PoolConfig pool, ServerConfig config, Target chosen) {
        Map<String, Set<String>> modelsByWorker = new LinkedHashMap<>();
        pool.listedWorkers()
                .forEach(worker -> modelsByWorker.put(Addresses.text(worker.address()), Set.copyOf(worker.models())));
        if (modelsByWorker.isEmpty()) {
            modelsByWorker.put("any discovered worker", Set.of());
        }
        // With several pools, each model may have a pool of its own, so several models prove nothing.
        return GatewayWarnings.of(
                chosen == Target.INFERENCE_POOL ? BodyMode.DUPLEX : bodyMode,
                modelsByWorker,
                config.pools().size() == 1 ? config.models().keySet() : Set.of(),
                chosen == Target.BOOTSTRAP || chosen == Target.FILTER);
    }
}
