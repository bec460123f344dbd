package io.warmpath.server.cli;

import com.google.common.net.InetAddresses;
import io.warmpath.gateway.ClientTls;
import io.warmpath.gateway.Endpoints;
import io.warmpath.gateway.GatewayDescription;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.TlsFiles;
import io.warmpath.settings.InvalidSettingException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how an Envoy outside Kubernetes reaches Warmpath. */
final class ReplicaOptions {
    @Option(
            names = "--replicas",
            paramLabel = "HOST:PORT",
            split = ",",
            description =
                    "Where Envoy reaches Warmpath: IP addresses, or one name that it keeps looking up. Default: this host.")
    private List<String> replicas = new ArrayList<>();

    @Option(
            names = "--tls-dir",
            paramLabel = "DIR",
            description =
                    "A folder on Envoy's host with ca.crt to check Warmpath by and, for mutual TLS, tls.crt and tls.key.")
    private @Nullable Path tlsDir;

    GatewayDescription.Processor processor(ServerConfig.Listeners server, Consumer<String> warn) {
        ClientTls tls = tls(server.tls(), warn);
        if (!replicas.isEmpty()) {
            return new GatewayDescription.Processor(replicaEndpoints(), 0, tls);
        }
        if (server.port() == 0 || server.healthPort() == 0) {
            throw new InvalidSettingException(
                    "server.port and server.health_port cannot be 0 (any free port), since Envoy must be told them");
        }
        InetAddress host = server.bind().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : server.bind();
        // A cluster's health checks use its TLS, which the health port lacks.
        return new GatewayDescription.Processor(
                new Endpoints.Listed(List.of(new InetSocketAddress(host, server.port()))),
                tls == null ? server.healthPort() : 0,
                tls);
    }

    private Endpoints replicaEndpoints() {
        InetSocketAddress first = Flags.parsed("--replicas", replicas.get(0), Addresses::unresolved);
        return replicas.size() == 1 && !InetAddresses.isInetAddress(first.getHostString())
                ? new Endpoints.ByDns(first.getHostString(), first.getPort())
                : new Endpoints.Listed(replicas.stream()
                        .map(text -> Flags.parsed("--replicas", text, Addresses::parse))
                        .toList());
    }

    private @Nullable ClientTls tls(@Nullable TlsFiles served, Consumer<String> warn) {
        if (tlsDir != null && (served == null || served.cert() == null)) {
            throw new InvalidSettingException("--tls-dir: server.tls has no certificate to check");
        }
        if (served == null) {
            return null;
        }
        if (tlsDir != null) {
            Path folder = tlsDir.toAbsolutePath();
            boolean mutual = served.ca() != null;
            return new ClientTls(
                    folder.resolve("ca.crt"),
                    mutual ? folder.resolve("tls.crt") : null,
                    mutual ? folder.resolve("tls.key") : null);
        }
        if (served.ca() != null) {
            throw new InvalidSettingException("server.tls.client_ca needs Envoy to show a certificate: give --tls-dir");
        }
        warn.accept(
                "Envoy will encrypt its calls to Warmpath without checking who answers. A signed certificate and --tls-dir change that.");
        return new ClientTls(null, null, null);
    }

    boolean areGiven() {
        return !replicas.isEmpty() || tlsDir != null;
    }
}
