package io.warmpath.server.cli;

import io.warmpath.fleet.Role;
import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.SteeringMethod;
import io.warmpath.gateway.UserFiles;
import io.warmpath.gateway.attach.BootstrapFile;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.settings.InvalidSettingException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The part of {@code attach} for an Envoy that a bootstrap file configures. */
final class AttachToFile {
    private static final int MAX_FILE_MIB = 32;

    @Option(names = "--envoy", paramLabel = "FILE", description = "Your Envoy's bootstrap, in YAML or JSON.")
    private @Nullable Path envoy;

    @Option(names = "--cluster", paramLabel = "NAME", description = "Its cluster of workers.")
    private @Nullable String cluster;

    @Mixin
    private ReplicaOptions replicas = new ReplicaOptions();

    boolean isGiven() {
        return envoy != null || cluster != null || replicas.areGiven();
    }

    BootstrapFile bootstrap() {
        if (envoy == null || cluster == null) {
            throw new InvalidSettingException("--envoy FILE and --cluster NAME go together");
        }
        return new BootstrapFile(UserFiles.read(envoy, MAX_FILE_MIB), envoy.toString(), cluster);
    }

    Attachment attach(WorkerSource source, @Nullable String poolName, FilterFlags filter) {
        BootstrapFile bootstrap = bootstrap();
        List<String> members = bootstrap.members();
        if (members.isEmpty() && !source.namesWorkers()) {
            throw new InvalidSettingException(envoy + ": cluster '" + cluster
                    + "' lists no member by address. Say where the workers are with --config or --workers.");
        }
        ServerConfig config = source.readOr(null, members);
        PoolConfig pool = AttachCommand.choosePool(config, poolName);
        FilterOptions options = filter.options(config, Optional::empty, SteeringMethod.OVERRIDE_HOST, null);
        Set<String> warnings = FilterFlags.outageWarnings(config, List.of(pool), options, false, false);
        if (source.namesWorkers()) {
            compare(members, pool, warnings);
        }
        if (bootstrap.membersSpeakTls() && config.workerTls() == null) {
            warnings.add(
                    "Cluster '" + cluster + "' speaks TLS to its members, so Warmpath needs worker_tls to poll them.");
        }
        return AttachCommand.withWarnings(
                bootstrap.attach(
                        replicas.processor(config.server(), warnings::add),
                        AttachCommand.nameOnRoute(config, pool),
                        options),
                warnings);
    }

    /** Envoy ignores a worker that is not in the cluster. Names can stand for any address, so only addresses are compared. */
    private void compare(List<String> members, PoolConfig pool, Set<String> warnings) {
        if (members.isEmpty() || !members.stream().allMatch(member -> member.matches("[\\d.]+:\\d+"))) {
            return;
        }
        List<String> workers = pool.listedWorkers().stream()
                .filter(worker ->
                        worker.role() == Role.DECODE && !worker.address().isUnresolved())
                .map(worker -> worker.address().getAddress().getHostAddress() + ":"
                        + worker.address().getPort())
                .toList();
        workers.stream()
                .filter(worker -> !members.contains(worker))
                .forEach(worker -> warnings.add("Worker " + worker + " is not in cluster '" + cluster
                        + "', so Envoy will not obey when Warmpath names it."));
        members.stream()
                .filter(member -> !workers.isEmpty() && !workers.contains(member))
                .forEach(member -> warnings.add("Warmpath does not know " + member + " of cluster '" + cluster
                        + "', so it gets requests only while Warmpath does not steer."));
    }
}
