package io.warmpath.server.cli;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.SteeringMethod;
import io.warmpath.gateway.kubernetes.Kind;
import io.warmpath.gateway.kubernetes.Manifest;
import io.warmpath.gateway.kubernetes.ManifestFiles;
import io.warmpath.gateway.kubernetes.Manifests;
import io.warmpath.gateway.kubernetes.ObjectName;
import io.warmpath.gateway.kubernetes.RouteAttacher;
import io.warmpath.gateway.kubernetes.WarmpathService;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.discovery.LiveManifests;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The part of {@code attach} for a route of Istio or Envoy Gateway. */
final class AttachToRoute {
    private static final Pattern ROUTE = Pattern.compile("(?:((?i:httproute|virtualservice))s?/)?([^/]+/[^/]+)");
    private static final String CONFIG_FILE = "warmpath.yaml";
    private static final String POLICY_FILE = "policy-classes.yaml";

    @Option(
            names = "--route",
            paramLabel = "NAMESPACE/NAME",
            description = "The HTTPRoute or VirtualService that leads to the workers.")
    private @Nullable String route;

    @Option(
            names = "--manifests",
            paramLabel = "DIR",
            description = "Read these files, and not the cluster of kubectl's current context.")
    private @Nullable Path manifests;

    @Option(
            names = "--service",
            paramLabel = "[NAMESPACE/]NAME",
            description = "Warmpath's Service. Default: warmpath, beside the route.")
    private @Nullable String service;

    @Option(
            names = "--workers-service",
            paramLabel = "NAME",
            description = "The workers' Service or InferencePool, if the route has other backends.")
    private @Nullable String workersService;

    private interface Work {
        Attachment on(Manifests objects, RouteAttacher attacher, ObjectName service) throws IOException;
    }

    boolean isGiven() {
        return route != null || manifests != null || service != null || workersService != null;
    }

    Attachment remove() throws IOException {
        return run((objects, attacher, id) -> attacher.remove(id));
    }

    Attachment attach(WorkerSource source, @Nullable String poolName, FilterFlags filter) throws IOException {
        return run((objects, attacher, id) -> {
            Manifest found = objects.require(
                    Kind.SERVICE, id, "Install Warmpath's chart first, or name its Service with --service.");
            ServerConfig config = source.namesWorkers()
                    ? source.read()
                    : chartConfig(
                            objects.require(Kind.CONFIG_MAP, id, "Give Warmpath's configuration with --config."),
                            source);
            PoolConfig pool = AttachCommand.choosePool(config, poolName);
            FilterOptions options = filter.options(config, attacher::envoyVersion, SteeringMethod.OVERRIDE_HOST, null);
            WarmpathService warmpath = KubernetesGatewayOptions.service(
                    config,
                    id,
                    WarmpathService.portOf(found, config.server().port()),
                    AttachCommand.nameOnRoute(config, pool));
            return AttachCommand.withWarnings(
                    attacher.attach(workersService, warmpath, options),
                    FilterFlags.outageWarnings(
                            config, List.of(pool), options, attacher.leadsToInferencePool(workersService), false));
        });
    }

    private Attachment run(Work work) throws IOException {
        Matcher parts = ROUTE.matcher(Objects.requireNonNullElse(route, ""));
        if (!parts.matches()) {
            throw new InvalidSettingException(
                    "--route: expected NAMESPACE/NAME, perhaps after httproute/ or virtualservice/");
        }
        Kind kind = parts.group(1) == null
                ? null
                : parts.group(1).equalsIgnoreCase("httproute") ? Kind.HTTP_ROUTE : Kind.VIRTUAL_SERVICE;
        ObjectName id = Flags.parsed("--route", parts.group(2), text -> ObjectName.parse(text, ""));
        ObjectName warmpath = Flags.parsed(
                "--service",
                Objects.requireNonNullElse(service, "warmpath"),
                text -> ObjectName.parse(text, id.namespace()));
        if (manifests != null) {
            Manifests files = ManifestFiles.read(manifests, id.namespace());
            return work.on(files, new RouteAttacher(files, kind, id), warmpath);
        }
        try (LiveManifests cluster = new LiveManifests()) {
            return work.on(cluster, new RouteAttacher(cluster, kind, id), warmpath);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private static ServerConfig chartConfig(Manifest configMap, WorkerSource source) throws IOException {
        Path folder = Files.createTempDirectory("warmpath-attach-");
        try {
            for (String name : List.of(CONFIG_FILE, POLICY_FILE)) {
                Files.writeString(
                        folder.resolve(name),
                        configMap.json().path("data").path(name).asText());
            }
            return source.readOr(folder.resolve(CONFIG_FILE), List.of());
        } catch (InvalidSettingException e) {
            throw new InvalidSettingException(
                    configMap + ": " + String.valueOf(e.getMessage()).replace(folder + "/", "")
                            + ". You can give a file with --config.");
        } finally {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
