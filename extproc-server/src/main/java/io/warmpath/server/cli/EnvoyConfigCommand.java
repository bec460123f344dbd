package io.warmpath.server.cli;

import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.EnvoyBootstrap;
import io.warmpath.gateway.EnvoyParts;
import io.warmpath.gateway.EnvoyVersion;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.GatewayDescription;
import io.warmpath.gateway.GatewayWarnings;
import io.warmpath.gateway.SteeringMethod;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.settings.InvalidSettingException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Optional;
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

    @Mixin
    private FilterFlags filter = new FilterFlags();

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
            names = "--retry-errors",
            description = "Try the next worker after a 502 or 503, if no byte has reached the client.")
    private boolean retryErrors;

    @Mixin
    private PlainGatewayOptions plain = new PlainGatewayOptions();

    @Mixin
    private KubernetesGatewayOptions kubernetes = new KubernetesGatewayOptions();

    @Override
    public Integer call() {
        Target chosen = Flags.choice("--target", target, Target.class);
        ServerConfig config = source.read();
        FilterOptions options = filter.options(
                        config, Optional::empty, Flags.choice("--steering", steering, SteeringMethod.class), accessLog)
                .retryingErrors(retryErrors);
        if (retryErrors && (chosen == Target.ISTIO || chosen == Target.INFERENCE_POOL)) {
            throw new InvalidSettingException(
                    "--retry-errors: on Istio, retries belong to your route. See docs/reference/gateways.md#retries");
        }
        boolean isPlain = chosen == Target.BOOTSTRAP || chosen == Target.FILTER;
        Set<String> warnings = new LinkedHashSet<>();
        config.workers().stream()
                .filter(worker -> worker.address().isUnresolved())
                .forEach(worker -> warnings.add(
                        Addresses.text(worker.address()) + " has no address now. Envoy will keep looking it up."));
        warnings.addAll(
                FilterFlags.outageWarnings(config, config.pools(), options, chosen == Target.INFERENCE_POOL, isPlain));
        String yaml =
                isPlain ? plain(chosen, config, options, warnings) : onKubernetes(chosen, config, options, warnings);
        warnings.forEach(warning -> err().println("warning: " + warning));
        out().append(yaml).flush();
        return 0;
    }

    private String plain(Target chosen, ServerConfig config, FilterOptions options, Set<String> warnings) {
        GatewayDescription gateway = plain.describe(config, options, warnings::add);
        if (!options.envoyVersion().hasCustomStats()) {
            warnings.add(GatewayWarnings.noStats(EnvoyVersion.FIRST_WITH_CUSTOM_STATS));
        }
        if (chosen == Target.BOOTSTRAP) {
            return EnvoyBootstrap.yaml(gateway, plain.memoryMib(options));
        }
        warnings.add(
                "A pasted route takes requests away from your own, and has none of its authentication or limits. 'warmpath attach' keeps your route.");
        return EnvoyParts.yaml(gateway);
    }

    private String onKubernetes(Target chosen, ServerConfig config, FilterOptions options, Set<String> warnings) {
        Attachment resources = switch (chosen) {
            case ISTIO -> kubernetes.istio(config, options);
            case INFERENCE_POOL -> kubernetes.inferencePool(config, options);
            default -> kubernetes.route(config, options).envoyGateway();
        };
        warnings.addAll(resources.warnings());
        return resources.text();
    }
}
