package io.warmpath.server.extproc;

import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.data.accesslog.v3.HTTPAccessLogEntry;
import io.envoyproxy.envoy.data.accesslog.v3.ResponseFlags;
import io.envoyproxy.envoy.service.accesslog.v3.AccessLogServiceGrpc;
import io.envoyproxy.envoy.service.accesslog.v3.StreamAccessLogsMessage;
import io.envoyproxy.envoy.service.accesslog.v3.StreamAccessLogsResponse;
import io.grpc.stub.StreamObserver;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/**
 * Envoy's access log service, to which the generated gateway sends only the responses that a worker broke off.
 * Over ext_proc those look like a client that left, and most responses are not watched at all. Thread-safe.
 */
public final class ResetReports extends AccessLogServiceGrpc.AccessLogServiceImplBase {
    private final BiConsumer<String, String> onReset;
    private final Set<StreamObserver<StreamAccessLogsResponse>> open = ConcurrentHashMap.newKeySet();

    /** The consumer gets the {@code ip:port} of each worker that broke a response off, and the request's id. */
    public ResetReports(BiConsumer<String, String> onReset) {
        this.onReset = onReset;
    }

    @Override
    public StreamObserver<StreamAccessLogsMessage> streamAccessLogs(StreamObserver<StreamAccessLogsResponse> reply) {
        open.add(reply);
        return new StreamObserver<>() {
            @Override
            public void onNext(StreamAccessLogsMessage message) {
                message.getHttpLogs().getLogEntryList().forEach(ResetReports.this::read);
            }

            @Override
            public void onError(Throwable failure) {
                open.remove(reply);
            }

            @Override
            public void onCompleted() {
                end(reply);
            }
        };
    }

    /** Checked again here, since someone's own logger may send everything. */
    private void read(HTTPAccessLogEntry entry) {
        ResponseFlags flags = entry.getCommonProperties().getResponseFlags();
        SocketAddress worker =
                entry.getCommonProperties().getUpstreamRemoteAddress().getSocketAddress();
        // If the reset comes while we still have the headers, the client gets Envoy's own error, and we saw a success.
        boolean hadBegun = entry.getResponse().getResponseCode().getValue() == 200
                || entry.getResponse().getResponseCodeDetails().startsWith("upstream_reset_after_response_started");
        if (hadBegun
                && (flags.getUpstreamConnectionTermination()
                        || flags.getUpstreamRemoteReset()
                        || flags.getUpstreamProtocolError())) {
            onReset.accept(
                    (worker.getAddress().contains(":") ? "[" + worker.getAddress() + "]" : worker.getAddress()) + ":"
                            + worker.getPortValue(),
                    entry.getRequest().getRequestId());
        }
    }

    private void end(StreamObserver<StreamAccessLogsResponse> reply) {
        if (open.remove(reply)) {
            reply.onNext(StreamAccessLogsResponse.getDefaultInstance());
            reply.onCompleted();
        }
    }

    /** Envoy would keep these streams for ever, and so hold up a shutdown. */
    void endAll() {
        open.forEach(this::end);
    }
}
