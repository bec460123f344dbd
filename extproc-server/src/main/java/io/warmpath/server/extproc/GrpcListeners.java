package io.warmpath.server.extproc;

import io.envoyproxy.envoy.service.ext_proc.v3.ExternalProcessorGrpc;
import io.grpc.DecompressorRegistry;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionService;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.security.Tls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The ext_proc port and the health port. Both answer gRPC health checks and reflection. */
public final class GrpcListeners {
    private static final Logger LOG = LoggerFactory.getLogger(GrpcListeners.class);
    private static final List<String> READINESS_NAMES = List.of("", "readiness", ExternalProcessorGrpc.SERVICE_NAME);
    /**
     * What Envoy may send ahead on one stream, and so what each large body can put in front of a small request. Fixed,
     * since a growing window would hold bytes outside the budget.
     */
    private static final int STREAM_WINDOW_BYTES = 256 << 10;
    /** Room for what a message carries beside a body, and for the read that took Envoy's buffer over its limit. */
    private static final int ENVELOPE_BYTES = 4 << 20;

    /** For Envoy's health check to see that we are leaving. A duplex request fails if its stream is refused. */
    private static final Duration NOTICE = Duration.ofSeconds(2);

    private static final Duration LAST_CALL = Duration.ofSeconds(1);
    private static final long DRAIN_POLL_MILLIS = 20;

    /** Held, since a logger that is collected loses its filter. */
    private static final java.util.logging.Logger TRANSPORT_LOG =
            java.util.logging.Logger.getLogger("io.grpc.netty.shaded.io.grpc.netty.NettyServerHandler");

    static {
        // A peer that leaves while replies wait for it is routine, but the transport logs a stack trace for each.
        TRANSPORT_LOG.setFilter(record -> !"Stream Error".equals(record.getMessage()));
    }

    private final ProcessorService processor;
    private final ResetReports resets;
    private final HealthStatusManager health = new HealthStatusManager();
    private final Server extProcServer;
    private final Server healthServer;

    public GrpcListeners(
            ProcessorService processor, ResetReports resets, ServerConfig.Listeners ports, @Nullable Tls tls)
            throws IOException {
        this.processor = processor;
        this.resets = resets;
        health.setStatus("liveness", ServingStatus.SERVING);
        setReady(false);
        NettyServerBuilder extProc = builder(new InetSocketAddress(ports.bind(), ports.port()), tls)
                .addService(processor.definition())
                .addService(resets)
                .addStreamTracerFactory(ArrivalMeter.FACTORY)
                .flowControlWindow(STREAM_WINDOW_BYTES)
                .maxInboundMessageSize(processor.context.maxBodyBytes() + ENVELOPE_BYTES);
        extProcServer = start(extProc, "ext_proc", ports.port());
        try {
            healthServer = start(
                    builder(new InetSocketAddress(ports.bind(), ports.healthPort()), null),
                    "health",
                    ports.healthPort());
        } catch (IOException e) {
            extProcServer.shutdownNow();
            throw e;
        }
    }

    private static ServerCredentials credentials(@Nullable Tls tls) {
        if (tls == null) {
            return InsecureServerCredentials.create();
        }
        TlsServerCredentials.Builder credentials =
                TlsServerCredentials.newBuilder().keyManager(tls.identity());
        TrustManager trust = tls.trust();
        return trust == null
                ? credentials.build()
                : credentials
                        .trustManager(trust)
                        .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
                        .build();
    }

    @SuppressWarnings("deprecation") // many clients still speak only the older reflection protocol
    private NettyServerBuilder builder(InetSocketAddress address, @Nullable Tls tls) {
        return NettyServerBuilder.forAddress(address, ConnectionWindow.widened(credentials(tls)))
                .directExecutor()
                .decompressorRegistry(DecompressorRegistry.emptyInstance().with(io.grpc.Codec.Identity.NONE, false))
                .permitKeepAliveTime(1, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                // An Envoy that vanishes would otherwise keep its reservations for hours.
                .keepAliveTime(30, TimeUnit.SECONDS)
                .addService(health.getHealthService())
                .addService(ProtoReflectionServiceV1.newInstance())
                .addService(ProtoReflectionService.newInstance());
    }

    private static Server start(NettyServerBuilder server, String purpose, int port) throws IOException {
        try {
            return server.build().start();
        } catch (IOException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw new IOException("cannot listen for " + purpose + " on port " + port + ": " + cause.getMessage(), e);
        }
    }

    public void setReady(boolean ready) {
        READINESS_NAMES.forEach(
                name -> health.setStatus(name, ready ? ServingStatus.SERVING : ServingStatus.NOT_SERVING));
    }

    public InetSocketAddress extProcAddress() {
        return (InetSocketAddress) extProcServer.getListenSockets().get(0);
    }

    public InetSocketAddress healthAddress() {
        return (InetSocketAddress) healthServer.getListenSockets().get(0);
    }

    /**
     * Gives notice, then takes no new streams, waits for those that need us, and stops.
     *
     * @param lastCall answers the requests that still wait when time is nearly up
     */
    public void drain(Duration patience, BooleanSupplier hasQueuedRequests, Runnable lastCall)
            throws InterruptedException {
        setReady(false);
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            Thread.sleep(Math.min(NOTICE.toMillis(), patience.toMillis() / 2));
            extProcServer.shutdown();
            resets.endAll();
            do {
                if (deadline - System.nanoTime() < LAST_CALL.toNanos()) {
                    lastCall.run();
                }
                // Each stream that we leave looks like a request that has ended, and would let a queued request
                // through.
                if (!hasQueuedRequests.getAsBoolean()) {
                    processor.leaveUnneededStreams();
                }
                // The pause also lets the last replies, and streams that Envoy had just opened, cross the wire.
                extProcServer.awaitTermination(DRAIN_POLL_MILLIS, TimeUnit.MILLISECONDS);
            } while (processor.openStreams() > 0 && System.nanoTime() - deadline < 0);
            if (processor.openStreams() > 0) {
                LOG.warn(
                        "{} streams were still open after {} s of draining",
                        processor.openStreams(),
                        patience.toSeconds());
            }
            extProcServer.awaitTermination(1, TimeUnit.SECONDS);
        } finally {
            extProcServer.shutdownNow();
            healthServer.shutdownNow();
        }
        extProcServer.awaitTermination(1, TimeUnit.SECONDS);
        healthServer.awaitTermination(1, TimeUnit.SECONDS);
    }
}
