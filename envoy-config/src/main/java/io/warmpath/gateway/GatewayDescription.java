package io.warmpath.gateway;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a gateway should do, in no gateway's terms. All addresses are resolved.
 *
 * @param workers the only addresses that requests may reach; repeats are dropped
 * @param admin where Envoy's admin interface listens, or null for none
 * @param processor where Warmpath listens, or null for a plain round-robin gateway
 * @param routingDeadline the longest that Warmpath takes over one decision
 */
public record GatewayDescription(
        List<InetSocketAddress> workers,
        InetSocketAddress listen,
        @Nullable InetSocketAddress admin,
        @Nullable Processor processor,
        BodyMode bodyMode,
        EnvoyVersion envoyVersion,
        int maxBodyBytes,
        Duration routingDeadline) {

    /** Warmpath's ext_proc address, and the port of its gRPC health service on the same host. */
    public record Processor(InetSocketAddress address, int healthPort) {}

    public GatewayDescription {
        workers = workers.stream().distinct().toList();
        if (workers.isEmpty()) {
            throw new IllegalArgumentException("a gateway needs at least one worker");
        }
    }

    /** A gateway for a Warmpath that runs on the same host with its default settings. */
    public static GatewayDescription of(List<InetSocketAddress> workers, InetSocketAddress listen) {
        return new GatewayDescription(
                workers,
                listen,
                null,
                new Processor(new InetSocketAddress(InetAddress.getLoopbackAddress(), 9002), 9003),
                BodyMode.BUFFERED,
                EnvoyVersion.OLDEST,
                32 << 20,
                Duration.ofMillis(500));
    }

    public GatewayDescription withProcessor(InetSocketAddress extProc, int healthPort) {
        Processor processor = new Processor(extProc, healthPort);
        return new GatewayDescription(
                workers, listen, admin, processor, bodyMode, envoyVersion, maxBodyBytes, routingDeadline);
    }

    /** The same routes and limits with no Warmpath: workers take turns. */
    public GatewayDescription roundRobin() {
        return new GatewayDescription(
                workers, listen, admin, null, bodyMode, envoyVersion, maxBodyBytes, routingDeadline);
    }

    public GatewayDescription withAdmin(@Nullable InetSocketAddress admin) {
        return new GatewayDescription(
                workers, listen, admin, processor, bodyMode, envoyVersion, maxBodyBytes, routingDeadline);
    }

    public GatewayDescription withBodyMode(BodyMode bodyMode) {
        return new GatewayDescription(
                workers, listen, admin, processor, bodyMode, envoyVersion, maxBodyBytes, routingDeadline);
    }

    public GatewayDescription withEnvoyVersion(EnvoyVersion envoyVersion) {
        return new GatewayDescription(
                workers, listen, admin, processor, bodyMode, envoyVersion, maxBodyBytes, routingDeadline);
    }

    public GatewayDescription withLimits(int maxBodyBytes, Duration routingDeadline) {
        return new GatewayDescription(
                workers, listen, admin, processor, bodyMode, envoyVersion, maxBodyBytes, routingDeadline);
    }
}
