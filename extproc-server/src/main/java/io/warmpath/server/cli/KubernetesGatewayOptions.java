package io.warmpath.server.cli;

import com.google.common.base.Splitter;
import io.warmpath.gateway.EnvoyGatewayResources;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.IstioResources;
import io.warmpath.gateway.KubernetesNames;
import io.warmpath.gateway.SteeringMethod;
import io.warmpath.server.config.Members;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.TlsFiles;
import io.warmpath.settings.InvalidSettingException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of {@code envoy-config} that describe a gateway which a controller configures. */
final class KubernetesGatewayOptions {
    @Option(names = "--gateway", paramLabel = "NAME", description = "The Gateway. Needed for Istio and Envoy Gateway.")
    private @Nullable String gateway;

    @Option(
            names = "--namespace",
            paramLabel = "NAME",
            description = "Where it, the route and Warmpath are. Default: discovery's, or 'default'.")
    private @Nullable String namespace;

    @Option(
            names = "--route",
            paramLabel = "NAME",
            description = "The HTTPRoute of LLM traffic. Default: ${DEFAULT-VALUE}.")
    private String route = "llm";

    @Option(names = "--service", paramLabel = "NAME", description = "Warmpath's Service. Default: ${DEFAULT-VALUE}.")
    private String service = "warmpath";

    @Option(
            names = "--workers-service",
            paramLabel = "NAME",
            description = "The Service that the route leads to. Needed for --target istio.")
    private @Nullable String workersService;

    String istio(ServerConfig config, FilterOptions options) {
        return IstioResources.envoyFilter(names(config, options), name("--workers-service", workersService), options);
    }

    String inferencePool(ServerConfig config, FilterOptions options) {
        KubernetesNames names = names(config, options);
        Members members = config.pools().get(0).members();
        if (members instanceof Members.OfInferencePool existing) {
            return IstioResources.existingInferencePool(names, existing.name(), options);
        }
        if (!(members instanceof Members.Pods pods)
                || !pods.selector().matches("[\\w./-]+=[\\w.-]*( *, *[\\w./-]+=[\\w.-]*)*")) {
            throw new InvalidSettingException(
                    "an InferencePool needs discovery by 'inference_pool', or by a 'selector' of only KEY=VALUE pairs");
        }
        Map<String, String> labels = Flags.parsed(
                "selector", pods.selector(), Splitter.on(',').trimResults().withKeyValueSeparator('=')::split);
        return IstioResources.newInferencePool(names, labels, pods.ports().get(0), options);
    }

    String envoyGateway(ServerConfig config, FilterOptions options) {
        KubernetesNames names = names(config, options);
        if (names.tls() == KubernetesNames.PickerTls.SELF_SIGNED) {
            throw new InvalidSettingException("Envoy Gateway checks certificates, so server.tls cannot be self_signed");
        }
        if (options.accessLog() != null) {
            throw new InvalidSettingException("--access-log: Envoy Gateway's log is set in its EnvoyProxy resource");
        }
        return EnvoyGatewayResources.yaml(names, options);
    }

    private KubernetesNames names(ServerConfig config, FilterOptions options) {
        if (options.steering() != SteeringMethod.OVERRIDE_HOST) {
            throw new InvalidSettingException("--steering: Istio and Envoy Gateway steer by override-host");
        }
        PoolConfig pool = config.pools().get(0);
        if (config.pools().size() > 1 || !pool.name().equals(PoolConfig.DEFAULT)) {
            throw new InvalidSettingException(
                    "this target serves only the default pool; run one Warmpath for each pool");
        }
        return new KubernetesNames(
                name("--namespace", namespace != null ? namespace : namespaceOf(pool.members())),
                name("--gateway", gateway),
                name("--route", route),
                name("--service", service),
                config.server().port(),
                pickerTls(config.server().tls()));
    }

    private static String namespaceOf(Members members) {
        String named = members instanceof Members.Pods pods
                ? pods.namespace()
                : members instanceof Members.OfInferencePool pool ? pool.namespace() : null;
        return Objects.requireNonNullElse(named, "default");
    }

    private static KubernetesNames.PickerTls pickerTls(@Nullable TlsFiles tls) {
        if (tls == null) {
            return KubernetesNames.PickerTls.NONE;
        }
        if (tls.cert() == null) {
            return KubernetesNames.PickerTls.SELF_SIGNED;
        }
        return tls.ca() == null ? KubernetesNames.PickerTls.SIGNED : KubernetesNames.PickerTls.MUTUAL;
    }

    private static String name(String flag, @Nullable String name) {
        if (name == null) {
            throw new InvalidSettingException("this target needs " + flag + " NAME");
        }
        if (!name.matches("[a-z]([a-z0-9.-]*[a-z0-9])?")) {
            throw new InvalidSettingException(
                    flag + ": '" + name + "' is not a Kubernetes name that starts with a letter");
        }
        return name;
    }
}
