package io.warmpath.gateway;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a plain Envoy should do.
 *
 * @param modelByAlias in the order in which they are tried
 * @param admin where Envoy's admin interface listens, or null for none
 * @param processor where Warmpath listens, or null for a plain round-robin gateway
 * @param workerTls null if workers speak plain HTTP
 */
public record GatewayDescription(
        List<Backend> backends,
        Map<String, String> modelByAlias,
        InetSocketAddress listen,
        @Nullable InetSocketAddress admin,
        @Nullable Processor processor,
        @Nullable ClientTls workerTls,
        FilterOptions options) {
    /**
     * Warmpath's replicas.
     *
     * @param healthPort 0 to check the ext_proc port itself
     */
    public record Processor(
            Endpoints replicas, int healthPort, @Nullable ClientTls tls) {}

    /** A gateway for a Warmpath that runs on the same host with its default settings. */
    public static GatewayDescription of(List<InetSocketAddress> workers, InetSocketAddress listen) {
        Backend backend =
                new Backend(Backend.DEFAULT_POOL, new Endpoints.Listed(workers), 100, null, Map.of(), Map.of());
        FilterOptions options = FilterOptions.of(EnvoyVersion.OLDEST, 32 << 20, Duration.ofMillis(500));
        return new GatewayDescription(List.of(backend), Map.of(), listen, null, null, null, options)
                .withProcessor(new InetSocketAddress(InetAddress.getLoopbackAddress(), 9002), 9003);
    }

    public GatewayDescription withProcessor(InetSocketAddress extProc, int healthPort) {
        Processor single = new Processor(new Endpoints.Listed(List.of(extProc)), healthPort, null);
        return new GatewayDescription(backends, modelByAlias, listen, admin, single, workerTls, options);
    }

    /** The same routes and limits with no Warmpath: Envoy balances by round robin. */
    public GatewayDescription roundRobin() {
        return new GatewayDescription(backends, modelByAlias, listen, admin, null, workerTls, options);
    }

    public GatewayDescription withAdmin(@Nullable InetSocketAddress admin) {
        return new GatewayDescription(backends, modelByAlias, listen, admin, processor, workerTls, options);
    }

    public GatewayDescription withOptions(FilterOptions options) {
        return new GatewayDescription(backends, modelByAlias, listen, admin, processor, workerTls, options);
    }
}
