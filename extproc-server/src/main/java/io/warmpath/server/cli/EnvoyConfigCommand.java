package io.warmpath.server.cli;

import io.warmpath.gateway.BodyMode;
import io.warmpath.gateway.EnvoyBootstrap;
import io.warmpath.gateway.EnvoyVersion;
import io.warmpath.gateway.GatewayDescription;
import io.warmpath.gateway.GatewayWarnings;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.settings.InvalidSettingException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Prints a bootstrap for the Envoy in front of a {@code serve} with the same settings. It contacts no worker. */
@Command(
        name = "envoy-config",
        description = "Prints an Envoy configuration that routes through Warmpath.",
        sortOptions = false)
final class EnvoyConfigCommand implements Callable<Integer> {
    @Mixin
    private WorkerSource source = new WorkerSource();

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Where clients reach Envoy. Default: ${DEFAULT-VALUE}.")
    private String listen = "127.0.0.1:10000";

    @Option(names = "--admin", paramLabel = "HOST:PORT", description = "Envoy's admin interface. Default: none.")
    private @Nullable String admin;

    @Option(
            names = "--envoy-version",
            paramLabel = "VERSION",
            description = "The oldest Envoy that must run it. Default: ${DEFAULT-VALUE}.")
    private String envoyVersion = EnvoyVersion.OLDEST.toString();

    @Option(
            names = "--body-mode",
            paramLabel = "buffered|duplex",
            description = "How Envoy hands over bodies. Default: buffered, which fails open.")
    private BodyMode bodyMode = BodyMode.BUFFERED;

    @Spec
    @SuppressWarnings("NullAway.Init") // set by picocli
    private CommandSpec spec;

    @Override
    public Integer call() {
        ServerConfig config = source.read();
        GatewayDescription gateway = describe(config);
        requireOwnAddresses(gateway, config.server());
        warnings(config).forEach(warning -> spec.commandLine().getErr().println("warning: " + warning));
        PrintWriter out = spec.commandLine().getOut();
        out.print(EnvoyBootstrap.yaml(gateway));
        out.flush();
        return 0;
    }

    private GatewayDescription describe(ServerConfig config) {
        return new GatewayDescription(
                config.workers().stream().map(WorkerConfig::address).toList(),
                flag("--listen", listen, Addresses::parse),
                admin == null ? null : flag("--admin", admin, Addresses::parse),
                processor(config.server()),
                bodyMode,
                flag("--envoy-version", envoyVersion, EnvoyVersion::parse),
                config.limits().maxBodyBytes(),
                config.routing().deadline());
    }

    private static GatewayDescription.Processor processor(ServerConfig.Listeners server) {
        if (server.port() == 0 || server.healthPort() == 0) {
            throw new InvalidSettingException(
                    "server.port and server.health_port cannot be 0 (any free port), since Envoy must be told them");
        }
        InetAddress host = server.bind().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : server.bind();
        return new GatewayDescription.Processor(new InetSocketAddress(host, server.port()), server.healthPort());
    }

    /** An Envoy that listens where a worker is listed would forward requests to itself without end. */
    private static void requireOwnAddresses(GatewayDescription gateway, ServerConfig.Listeners server) {
        Map<InetSocketAddress, String> owners = new HashMap<>();
        gateway.workers().forEach(worker -> owners.put(worker, "a worker"));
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
                    && taken.getAddress().isLoopbackAddress()
                    && taken.getPort() == address.getPort();
            if (taken.equals(address) || coversLoopback) {
                throw new InvalidSettingException(
                        flag + ": " + Addresses.text(taken) + " is already the address of " + owner);
            }
        });
        owners.put(address, flag);
    }

    private List<String> warnings(ServerConfig config) {
        Map<String, Set<String>> modelsByWorker = new LinkedHashMap<>();
        for (WorkerConfig worker : config.workers()) {
            modelsByWorker.put(Addresses.text(worker.address()), Set.copyOf(worker.models()));
        }
        return GatewayWarnings.of(bodyMode, modelsByWorker, config.models().keySet());
    }

    private static <T> T flag(String name, String text, Function<String, T> parser) {
        try {
            return parser.apply(text);
        } catch (InvalidSettingException | IllegalArgumentException e) {
            throw new InvalidSettingException(name + ": " + e.getMessage());
        }
    }
}
