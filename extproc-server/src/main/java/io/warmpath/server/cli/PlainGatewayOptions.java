package io.warmpath.server.cli;

import io.warmpath.fleet.Role;
import io.warmpath.gateway.Backend;
import io.warmpath.gateway.ClientTls;
import io.warmpath.gateway.Endpoints;
import io.warmpath.gateway.EnvoyBootstrap;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.GatewayDescription;
import io.warmpath.gateway.SteeringMethod;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.Members;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.TlsFiles;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.settings.InvalidSettingException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of {@code envoy-config} that describe an Envoy which the user configures directly. */
final class PlainGatewayOptions {
    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Where clients reach Envoy. Default: ${DEFAULT-VALUE}.")
    private String listen = "127.0.0.1:10000";

    @Option(names = "--admin", paramLabel = "HOST:PORT", description = "Envoy's admin interface. Default: none.")
    private @Nullable String admin;

    @Mixin
    private ReplicaOptions replicas = new ReplicaOptions();

    @Option(
            names = "--envoy-memory-mib",
            paramLabel = "MIB",
            description = "The memory near which Envoy refuses new requests. Default: ${DEFAULT-VALUE}.")
    private int memoryMib = EnvoyBootstrap.DEFAULT_MEMORY_MIB;

    int memoryMib(FilterOptions options) {
        int least = 64 + 2 * (options.maxBodyBytes() >> 20);
        if (memoryMib < least) {
            throw new InvalidSettingException(
                    "--envoy-memory-mib: Envoy needs at least " + least + ", for itself and the largest body");
        }
        return memoryMib;
    }

    GatewayDescription describe(ServerConfig config, FilterOptions options, Consumer<String> warn) {
        int named = config.pools().stream().mapToInt(PoolConfig::weight).sum();
        List<Backend> backends = new ArrayList<>();
        for (PoolConfig pool : config.pools()) {
            int weight = pool.name().equals(PoolConfig.DEFAULT) ? 100 - named : pool.weight();
            if (weight == 0 && pool.host() == null && pool.models().isEmpty()) {
                warn.accept("Pool " + pool.name() + " has no weight, host or models, so no route leads to it.");
            }
            backends.add(new Backend(
                    pool.name(),
                    endpoints(pool, options.steering(), warn),
                    weight,
                    pool.host(),
                    pool.models(),
                    workersByModel(pool)));
        }
        TlsFiles workerTls = config.workerTls();
        GatewayDescription gateway = new GatewayDescription(
                backends,
                config.aliases().modelByAlias(),
                Flags.parsed("--listen", listen, Addresses::parse),
                admin == null ? null : Flags.parsed("--admin", admin, Addresses::parse),
                replicas.processor(config.server(), warn),
                workerTls == null ? null : new ClientTls(workerTls.ca(), workerTls.cert(), workerTls.key()),
                options);
        requireOwnAddresses(gateway, config);
        return gateway;
    }

    private static Endpoints endpoints(PoolConfig pool, SteeringMethod steering, Consumer<String> warn) {
        if (pool.edsFile() != null) {
            return new Endpoints.InFile(pool.edsFile(), pool.name());
        }
        if (pool.members() instanceof Members.ByDns name) {
            return new Endpoints.ByDns(name.host(), name.port());
        }
        if (!(pool.members() instanceof Members.Listed)) {
            if (steering == SteeringMethod.OVERRIDE_HOST) {
                throw new InvalidSettingException("Envoy must know the members of pool " + pool.name()
                        + ": give the pool an 'eds_file', or use --steering original-dst");
            }
            warn.accept("Envoy does not know the members of pool " + pool.name()
                    + ", so its requests get 503 while Warmpath is down. An 'eds_file' avoids that.");
        }
        return new Endpoints.Listed(
                decoders(pool).stream().flatMap(PlainGatewayOptions::addresses).toList());
    }

    private static List<WorkerConfig> decoders(PoolConfig pool) {
        return pool.listedWorkers().stream()
                .filter(worker -> worker.role() == Role.DECODE)
                .toList();
    }

    /** Both the address that a name has here and the name, since Envoy may not know the name, and the address may change. */
    private static Stream<InetSocketAddress> addresses(WorkerConfig worker) {
        InetSocketAddress address = worker.address();
        return Addresses.isNamed(address) && !address.getHostString().equalsIgnoreCase("localhost")
                ? Stream.of(address, InetSocketAddress.createUnresolved(address.getHostString(), address.getPort()))
                : Stream.of(address);
    }

    private static Map<String, List<InetSocketAddress>> workersByModel(PoolConfig pool) {
        Map<String, List<InetSocketAddress>> byModel = new TreeMap<>();
        List<WorkerConfig> declaring = decoders(pool).stream()
                .filter(worker -> !worker.models().isEmpty())
                .toList();
        if (declaring.stream()
                        .map(worker -> Set.copyOf(worker.models()))
                        .distinct()
                        .count()
                > 1) {
            declaring.forEach(worker -> worker.models()
                    .forEach(model ->
                            addresses(worker).forEach(byModel.computeIfAbsent(model, name -> new ArrayList<>())::add)));
        }
        return byModel;
    }

    /** An Envoy that listens where a worker is listed would forward requests to itself without end. */
    private static void requireOwnAddresses(GatewayDescription gateway, ServerConfig config) {
        ServerConfig.Listeners server = config.server();
        Map<InetSocketAddress, String> owners = new HashMap<>();
        config.workers().forEach(worker -> owners.put(worker.address(), "a worker"));
        for (int port : List.of(server.port(), server.healthPort(), server.metricsPort())) {
            owners.put(new InetSocketAddress(server.bind(), port), "Warmpath");
        }
        claim("--listen", gateway.listen(), owners);
        InetSocketAddress admin = gateway.admin();
        if (admin != null) {
            claim("--admin", admin, owners);
        }
    }

    private static void claim(String flag, InetSocketAddress address, Map<InetSocketAddress, String> owners) {
        owners.forEach((taken, owner) -> {
            boolean coversLoopback = address.getAddress().isAnyLocalAddress()
                    && !taken.isUnresolved()
                    && taken.getAddress().isLoopbackAddress()
                    && taken.getPort() == address.getPort();
            if (taken.equals(address) || coversLoopback) {
                throw new InvalidSettingException(
                        flag + ": " + Addresses.text(taken) + " is already the address of " + owner);
            }
        });
        owners.put(address, flag);
    }
}
