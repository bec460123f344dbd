package io.warmpath.server.cli;

import com.google.common.base.Splitter;
import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.SteeringMethod;
import io.warmpath.gateway.kubernetes.AssumedRoute;
import io.warmpath.gateway.kubernetes.ObjectName;
import io.warmpath.gateway.kubernetes.WarmpathService;
import io.warmpath.server.config.Members;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.TlsFiles;
import io.warmpath.settings.InvalidSettingException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of {@code envoy-config} that describe a gateway which a controller configures. */
final class KubernetesGatewayOptions {
    @Option(
            names = "--gateway",
            paramLabel = "[NAMESPACE/]NAME",
            description = "The Gateway. Needed for Istio and Envoy Gateway.")
    private @Nullable String gateway;

    @Option(
            names = "--namespace",
            paramLabel = "NAME",
            description = "Where the route and Warmpath are. Default: discovery's, or 'default'.")
    private @Nullable String namespace;

    @Option(
            names = "--route",
            paramLabel = "NAME",
            description = "The HTTPRoute of LLM traffic. Default: ${DEFAULT-VALUE}.")
    private String route = "llm";

    @Option(
            names = "--rules",
            paramLabel = "NAME|INDEX",
            split = ",",
            description = "Its rules that lead to the workers. Default: 0, a first rule with no name.")
    private List<String> rules = List.of("0");

    @Option(
            names = "--hostname",
            paramLabel = "NAME",
            split = ",",
            description = "The host names of a new InferencePool's route. Default: any.")
    private List<String> hostnames = List.of();

    @Option(names = "--service", paramLabel = "NAME", description = "Warmpath's Service. Default: ${DEFAULT-VALUE}.")
    private String service = "warmpath";

    @Option(
            names = "--workers-service",
            paramLabel = "NAME",
            description = "The Service that the route leads to. Needed for --target istio.")
    private @Nullable String workersService;

    Attachment istio(ServerConfig config, FilterOptions options) {
        return route(config, options).istio(name("--workers-service", workersService));
    }

    Attachment inferencePool(ServerConfig config, FilterOptions options) {
        AssumedRoute assumed = route(config, options);
        Members members = config.pools().get(0).members();
        if (members instanceof Members.OfInferencePool existing) {
            return assumed.existingInferencePool(existing.name());
        }
        if (!(members instanceof Members.Pods pods)
                || !pods.selector().matches("[\\w./-]+=[\\w.-]*( *, *[\\w./-]+=[\\w.-]*)*")) {
            throw new InvalidSettingException(
                    "an InferencePool needs discovery by 'inference_pool', or by a 'selector' of only KEY=VALUE pairs");
        }
        Map<String, String> labels = Flags.parsed(
                "selector", pods.selector(), Splitter.on(',').trimResults().withKeyValueSeparator('=')::split);
        return assumed.newInferencePool(labels, pods.ports().get(0));
    }

    AssumedRoute route(ServerConfig config, FilterOptions options) {
        if (options.steering() != SteeringMethod.OVERRIDE_HOST) {
            throw new InvalidSettingException("--steering: Istio and Envoy Gateway steer by override-host");
        }
        PoolConfig pool = config.pools().get(0);
        if (config.pools().size() > 1 || !pool.name().equals(PoolConfig.DEFAULT)) {
            throw new InvalidSettingException("this target serves only the default pool; 'warmpath attach' has --pool");
        }
        String home = name("--namespace", namespace != null ? namespace : namespaceOf(pool.members()));
        if (gateway == null) {
            throw new InvalidSettingException("this target needs --gateway NAME");
        }
        rules.forEach(rule -> Flags.parsed("--rules", rule, text -> ObjectName.parse(text, home)));
        return new AssumedRoute(
                Flags.parsed("--gateway", gateway, text -> ObjectName.parse(text, home)),
                new ObjectName(home, name("--route", route)),
                rules.stream().distinct().toList(),
                hostnames,
                service(
                        config,
                        new ObjectName(home, name("--service", service)),
                        config.server().port(),
                        null),
                options);
    }

    static WarmpathService service(ServerConfig config, ObjectName id, int port, @Nullable String pool) {
        TlsFiles workerTls = config.workerTls();
        return new WarmpathService(
                id,
                port,
                pickerTls(config.server().tls()),
                pool,
                config.routing().steering().shadow(),
                workerTls != null && workerTls.cert() != null);
    }

    private static String namespaceOf(Members members) {
        String named = members instanceof Members.Pods pods
                ? pods.namespace()
                : members instanceof Members.OfInferencePool pool ? pool.namespace() : null;
        return Objects.requireNonNullElse(named, "default");
    }

    private static WarmpathService.Tls pickerTls(@Nullable TlsFiles tls) {
        if (tls == null) {
            return WarmpathService.Tls.NONE;
        }
        if (tls.cert() == null) {
            return WarmpathService.Tls.SELF_SIGNED;
        }
        return tls.ca() == null ? WarmpathService.Tls.SIGNED : WarmpathService.Tls.MUTUAL;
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
